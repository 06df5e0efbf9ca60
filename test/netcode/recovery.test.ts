import fc from 'fast-check';
import {
  ClientPrediction,
  ClockSync,
  Converger,
  createRandom,
  InputBuffer,
  JitterBuffer,
  LocalLag,
} from '../../netcode/index.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';
import { DRIVERS, STEP_MS, type StepInput } from './drivers.js';

const SECOND = 60;
/** The clocks start this high so that no sequence of jumps takes a tick below 0. */
const START_MS = 1e12;

const clocks = fc.constantFrom(['localMs'], ['senderMs'], ['localMs', 'senderMs']);
const badNumber = fc.constantFrom(NaN, Infinity, -Infinity, 1e300, -1e300, 1e15, -1e15, 0, -1);
const distanceMs = fc.oneof(...[40, 600, 20_000, 1e11].map((max) => fc.integer({ min: -max, max })));
const steps = (max: number) => fc.integer({ min: 1, max });
const badPosition = fc.oneof(
  fc.array(badNumber, { maxLength: 4 }),
  badNumber.map((x) => [x, 5]),
);

const fault = fc.oneof(
  fc.record({ kind: fc.constant('jump'), clocks, byMs: distanceMs, steps: steps(30) }),
  fc.record({ kind: fc.constant('frozen clock'), clocks, steps: steps(90) }),
  fc.record({ kind: fc.constant('silence'), steps: steps(600) }),
  fc.record({ kind: fc.constant('burst'), steps: steps(200) }),
  fc.record({ kind: fc.constant('bad time'), clocks, value: badNumber, steps: steps(12) }),
  fc.record({ kind: fc.constant('outlier time'), clocks, byMs: distanceMs, steps: fc.constant(1) }),
  fc.record({ kind: fc.constant('bad data'), position: badPosition, steps: steps(12) }),
  fc.record({ kind: fc.constant('none'), steps: steps(130) }),
);

/** The inputs of these faults in turn, and then of one second with no fault. */
function stepInputsOf(faults): StepInput[] {
  const offsets = { localMs: START_MS, senderMs: 2 * START_MS };
  const inputs: StepInput[] = [];
  let step = 0;
  for (const { kind, clocks = [], steps, byMs, value, position } of [
    ...faults,
    { kind: 'none', steps: SECOND },
  ]) {
    if (kind === 'jump') for (const clock of clocks) offsets[clock] += byMs;
    for (let left = steps - 1; left >= 0; left--) {
      step++;
      if (kind === 'frozen clock') for (const clock of clocks) offsets[clock] -= STEP_MS;
      const localMs = offsets.localMs + step * STEP_MS;
      const senderMs = offsets.senderMs + step * STEP_MS;
      const input = { step, localMs, senderMs, position: position ?? [step, 5] };
      if (kind === 'burst') input.localMs += left * STEP_MS;
      if (kind === 'bad time') for (const clock of clocks) input[clock] = value;
      if (kind === 'outlier time') for (const clock of clocks) input[clock] += byMs;
      if (kind !== 'silence') inputs.push(input);
    }
  }
  return inputs;
}

test.each(Object.keys(DRIVERS))('%s is right again a second after any faults', (name) => {
  const property = fc.property(fc.array(fault, { maxLength: 6 }), (faults) => {
    const driver = DRIVERS[name]!();
    const inputs = stepInputsOf(faults);
    for (const input of inputs) driver.feed(input);
    driver.check(inputs.at(-1)!);
  });
  fc.assert(property, SEEDED);
});

describe('the jitter buffer', () => {
  /** Two seconds of states, then the fault, then one more second. Gives what is shown, as its age in milliseconds. */
  function shownAge(intervalMs: number, { jumpMs = 0, stallMs = 0, isBurst = false }) {
    const buffer = new JitterBuffer<number>({ intervalMs });
    const endMs = 3000 + stallMs;
    for (let atMs = 0; atMs <= endMs; atMs += intervalMs) {
      const isStalled = atMs >= 2000 && atMs < 2000 + stallMs;
      if (isStalled && !isBurst) continue;
      const nowMs = isStalled ? 2000 + stallMs : atMs;
      buffer.push(atMs + (atMs >= 2000 ? jumpMs : 0), atMs, nowMs);
      buffer.sample(nowMs);
    }
    const { from, to, share } = buffer.sample(endMs)!;
    return Math.round(endMs - (from + share * (to - from)));
  }

  describe.each([10, 50, 100])('with a state every %i ms', (intervalMs) => {
    test.each([-1e9, -2000, -400, -120, -30, 30, 120, 400, 2000, 1e9])(
      'has the delay of a new one a second after a jump of %i ms',
      (jumpMs) => expect(shownAge(intervalMs, { jumpMs })).toBe(intervalMs),
    );

    test.each([false, true])('has that delay a second after a stall (with a burst: %s)', (isBurst) =>
      expect([500, 5000].map((stallMs) => shownAge(intervalMs, { stallMs, isBurst }))).toEqual([
        intervalMs,
        intervalMs,
      ]),
    );
  });

  describe.each([10, 30])('at 60 Hz with %i ms of jitter', (jitterMs) => {
    /** The age of what is shown, a second after these jumps. */
    function ageAfter(senderJumpMs: number, localJumpMs: number) {
      const buffer = new JitterBuffer<number>({ intervalMs: STEP_MS });
      const random = createRandom(1);
      const localAt = (ms: number) => ms + (ms >= 3000 ? localJumpMs : 0);
      const arrivals = range(240)
        .map((at) => ({ sentMs: at * STEP_MS, atMs: at * STEP_MS + jitterMs * random() }))
        .filter(({ atMs }) => atMs <= 4000)
        .sort((a, b) => a.atMs - b.atMs);
      for (const { sentMs, atMs } of arrivals) {
        buffer.push(sentMs + (sentMs >= 3000 ? senderJumpMs : 0), sentMs, localAt(atMs));
        buffer.sample(localAt(atMs));
      }
      const { from, to, share } = buffer.sample(localAt(4000))!;
      return 4000 - (from + share * (to - from));
    }

    test.each([-200, -60, -25, 25, 40, 60, 200])(
      'is right a second after either clock jumps %i ms',
      (jumpMs) => {
        for (const ageMs of [ageAfter(jumpMs, 0), ageAfter(0, -jumpMs)])
          expect(Math.abs(ageMs - ageAfter(0, 0))).toBeLessThan(jitterMs / 3);
      },
    );
  });

  test('does not mistake jitter for a clock jump', () => {
    const buffer = new JitterBuffer({ intervalMs: 10 });
    const random = createRandom(1);
    const arrivals = range(3000)
      .map((at) => ({ sentMs: 10 * at, nowMs: 10 * at + 60 * random() }))
      .sort((a, b) => a.nowMs - b.nowMs);
    const behind = arrivals.map(({ sentMs, nowMs }) => {
      buffer.push(sentMs, sentMs, nowMs);
      return nowMs - buffer.sample(nowMs)!.timeMs;
    });
    const rates = range(2800, 200).map(
      (at) => Math.abs(behind[at]! - behind[at - 1]!) / (arrivals[at]!.nowMs - arrivals[at - 1]!.nowMs),
    );
    expect(Math.max(...rates)).toBeCloseTo(0.1, 3);
  });
});

describe('clock synchronisation, with five pings a second', () => {
  /** The errors of its reading at each 10 ms of the second after 4000. */
  function errorsAfter(serverAt: (ms: number) => number, stampOf = serverAt) {
    const clock = new ClockSync();
    const errors = range(501).map((at) => {
      const nowMs = 10 * at;
      if (nowMs % 200 === 0) clock.add(nowMs - 100, stampOf(nowMs - 50), nowMs);
      return clock.serverMs(nowMs)! - serverAt(nowMs);
    });
    return errors.slice(400);
  }

  test.each([-1e9, -240, -60, -8, 8, 60, 240, 1e9])(
    'is within 3 ms a second after a jump of %i ms',
    (jumpMs) => expect(Math.abs(errorsAfter((ms) => ms + (ms >= 4000 ? jumpMs : 0)).at(-1)!)).toBeLessThan(3),
  );

  test.each([-200, -79, -60, -30, -15, -8, 15, 60])(
    'is within 5 ms a second after the local clock steps %i ms during a ping, with 3 ms of jitter',
    (jumpMs) => {
      const property = fc.property(fc.nat(), fc.integer({ min: 8, max: 30 }), (seed, ping) => {
        const clock = new ClockSync();
        const random = createRandom(seed);
        const jumpAtMs = 200 * ping + 10;
        const localAt = (ms: number) => ms + (ms >= jumpAtMs ? jumpMs : 0);
        for (const sentMs of range(ping + 5).map((at) => 200 * at)) {
          const serverMs = sentMs + 40 + 3 * random();
          const receivedMs = localAt(serverMs + 40 + 3 * random());
          clock.add(localAt(sentMs), serverMs, receivedMs);
          clock.serverMs(receivedMs);
        }
        expect(Math.abs(clock.serverMs(localAt(jumpAtMs + 1000))! - (jumpAtMs + 1000))).toBeLessThan(5);
      });
      fc.assert(property, SEEDED);
    },
  );

  test('is not moved by two seconds of a queue one way', () => {
    const clock = new ClockSync();
    for (const ping of range(26)) {
      const upMs = ping < 16 ? 40 : 100;
      clock.add(200 * ping, 200 * ping + upMs, 200 * ping + upMs + 40);
    }
    expect(clock.serverMs(6000)).toBe(6000);
  });

  test('is not moved by one outlying answer', () =>
    expect(new Set(errorsAfter(Number, (ms) => (ms === 4150 ? 1e12 : ms)))).toEqual(new Set([0])));
});

describe.each([NaN, Infinity, -Infinity, 1e15, -1e15])('one outlier of %d loses nothing in', (outlier) => {
  test('the jitter buffer', () => {
    const buffer = new JitterBuffer({ intervalMs: 10 });
    for (const atMs of [0, 10, 20, 30]) {
      buffer.push(atMs, atMs, atMs);
      buffer.push(outlier, 'outlier', atMs);
      buffer.sample(outlier);
    }
    expect(buffer.sample(35)).toEqual({ timeMs: 25, from: 20, to: 30, share: 0.5 });
  });

  test('a correction', () => {
    const converger = new Converger({ method: 'line', duration: 100 });
    converger.correct({ position: [10], velocity: [0] }, { position: [0], velocity: [0] }, 1000);
    converger.shown([0], outlier);
    expect(converger.shown([0], 1050)).toEqual([5]);
  });

  test('client prediction', () => {
    const client = new ClientPrediction('', (text: string, letter: string) => text + letter);
    for (const letter of 'abc') client.act(letter);
    client.reconcile('outlier', outlier);
    client.act('d');
    client.reconcile('A', 0);
    expect(client.state).toBe('Abcd');
  });

  test('local lag', () => {
    const peer = new LocalLag('', (text: string, letter: string) => text + letter, 4);
    peer.advance(0);
    peer.add({ time: 1, peer: 0, action: 'a' });
    peer.advance(outlier);
    for (const [at, action] of [...'ab'].entries()) peer.add({ time: at + 1, peer: 0, action });
    expect(peer.advance(6)).toBe('ab');
  });

  test('the input buffer', () => {
    const buffer = new InputBuffer(1, 1);
    buffer.put(0, 105, [1], 100);
    buffer.put(0, outlier, [9], outlier);
    for (const tick of [101, 102]) buffer.put(0, tick + 5, [2], tick);
    expect([...buffer.snapshot(0).ticks]).toEqual([105, 106, 107]);
  });
});

test('local lag keeps what is due soon under a flood of far-off times', () => {
  const peer = new LocalLag(0, (count: number) => count + 1, 4);
  for (const at of range(50_000)) peer.add({ time: 1e9 + at, peer: 1, action: undefined });
  peer.add({ time: 1, peer: 0, action: undefined });
  expect(peer.advance(5)).toBe(1);
  expect(peer.advance(2e9)).toBeLessThanOrEqual(16_385);
});
