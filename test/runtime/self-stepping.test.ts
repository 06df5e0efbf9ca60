// A worker that holds the whole of a stepped run moves the clock by itself.
import { dirname, join } from 'node:path';
import { jest } from '@jest/globals';
import { MemoryBus } from '../../aif/communication/bus/memory-bus.js';
import {
  BUSES,
  input,
  link,
  output,
  range,
  readingsOf,
  runToEnd,
  started,
  untilRead,
  writeWorkflow,
} from '../support/workflows.js';

afterEach(() => jest.restoreAllMocks());

/** Ticker counts, once every 10 ms. Sum adds the counts up, and tells the sum and the time at every 1,000th. */
function counting(ticks, inSum = '') {
  return writeWorkflow({
    Ports: [output('Out', 'string')],
    aims: {
      Ticker: {
        Ports: [output('Out')],
        RestartLimit: 2,
        code: `let n = 0;
          const arm = () => n < ${ticks} && aim.clock.at(10 * (n + 1), () => { aim.send('Out', ++n); arm(); });
          return { start: () => void arm(), snapshot: () => n, restore: (saved) => void (n = saved) };`,
      },
      Sum: {
        Ports: [input('In'), output('Out', 'string')],
        RestartLimit: 2,
        code: `let sum = 0;
          aim.on('In', async (n) => {
            ${inSum}
            sum += n;
            if (n % 1000 === 0) aim.send('Out', sum + ' at ' + aim.clock.nowMs());
          });
          return { snapshot: () => sum, restore: (saved) => void (sum = saved) };`,
      },
    },
    links: [link('Ticker.Out', 'Sum.In'), link('Sum.Out', '.Out')],
  });
}

const optionsOn = (bus) => ({ bus, place: { '*': 'all' }, set: { clock: 'stepped' } });
const EXPECTED = range(3, 1).map((k) => `${500 * k * (1000 * k + 1)} at ${10_000 * k}`);

test('the controller is asked only after a message has left the worker', async () => {
  const publish = jest.spyOn(MemoryBus.prototype, 'publish');
  const { outputs, result } = await runToEnd(counting(3000), optionsOn('inline'));
  const advances = publish.mock.calls.filter(([, bytes]) => Buffer.from(bytes).includes('advance'));
  expect([result.status, outputs]).toEqual(['completed', EXPECTED]);
  expect(advances.length).toBeLessThan(20);
});

describe.each(BUSES)('on the %s bus', (bus) => {
  test('a restart loses and repeats nothing', async () => {
    const crash = `if (n === 2500 && !(await aim.storage.get('crashed'))) {
      await aim.storage.put('crashed', '');
      throw new Error('crash');
    }`;
    const { outputs, result } = await runToEnd(counting(3000, crash), optionsOn(bus));
    expect([result.status, result.aims[0].restarts, outputs]).toEqual(['completed', 1, EXPECTED]);
  });

  test('an endless run that sends nothing out can be paused, resumed, swapped and stopped', async () => {
    const file = counting(Infinity, 'return;');
    const { run } = await started(file, optionsOn(bus));
    const sentNow = async () => (await readingsOf(run, 'Ticker')).outputs[0].sent;
    const untilPast = (count) => untilRead(run, 'Ticker', ({ outputs }) => outputs[0].sent > count + 100);
    await untilPast(0);
    await run.pause();
    const atPause = await sentNow();
    expect(await sentNow()).toBe(atPause);
    await run.resume();
    await untilPast(atPause);
    await run.swap({ aim: 'Sum', implementation: join(dirname(file), 'Sum') });
    await untilPast(await sentNow());
    expect((await run.stop()).status).toBe('stopped');
  });
});
