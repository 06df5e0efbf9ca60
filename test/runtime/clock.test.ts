import { QuiescenceDetector } from '../../aif/control/quiescence-detector.js';
import { AimClock } from '../../aif/execution/runner/aim-clock.js';
import { Scheduler } from '../../aif/execution/worker/scheduler.js';

function runDue(timers) {
  for (let task = timers.takeDue(); task; task = timers.takeDue()) task();
}

test('`every` keeps to absolute times, catches up on a short stall, and skips a long one', () => {
  const scheduler = new Scheduler('stepped');
  const timers = new AimClock(scheduler, () => {});
  const fired = [];
  timers.start();
  timers.clock.every(10, (index) => void fired.push(index));
  const passTo = (timeMs) => {
    do {
      scheduler.advance({ timeMs, step: scheduler.step + 1 });
      runDue(timers);
    } while (scheduler.nextTimerMs <= timeMs);
  };
  passTo(13);
  expect(scheduler.nextTimerMs).toBe(20);
  passTo(45);
  passTo(1005);
  expect([fired, scheduler.nextTimerMs]).toEqual([[0, 1, 2, 3, 99], 1010]);
});

test('a timer that is cancelled after it fell due does not run', () => {
  const scheduler = new Scheduler('stepped');
  const timers = new AimClock(scheduler, () => {});
  const fired = [];
  const { clock } = timers;
  timers.start();
  clock.at(5, () => second.cancel());
  const second = clock.at(5, () => void fired.push('second'));
  clock.at(5, () => void fired.push('third'));
  scheduler.advance({ timeMs: 5, step: 1 });
  runDue(timers);
  expect(fired).toEqual(['third']);
});

test('the quiescence detector is not fooled by counts that only add up', () => {
  const link = (id, from, to) => ({ id, from: { aim: from }, to: { aim: to } });
  const detector = new QuiescenceDetector([link(0, 'A', 'B'), link(1, 'B', 'C')], ['A', 'B', 'C']);
  const report = (worker, sent, consumed, nextTimerMs = null) =>
    detector.record(worker, { isIdle: true, step: 0, round: 0, nextTimerMs, sent, consumed });
  report('A', [0, 1], [], 7);
  report('B', [1, 0], [0, 0]);
  // One sent and one consumed in all, but B has not reported that it handled A's message.
  report('C', [], [1, 1], 9);
  expect(detector.isQuiet).toBe(false);
  report('B', [1, 1], [0, 1]);
  expect(detector.isQuiet).toBe(true);
  expect([detector.advance(), detector.now, detector.isQuiet]).toEqual([
    ['A'],
    { timeMs: 7, step: 1 },
    false,
  ]);
});
