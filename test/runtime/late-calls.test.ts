// A call that the bus loses is sent again a second or two later, by when newer ones have overtaken it.
import { jest } from '@jest/globals';
import { decode } from '@msgpack/msgpack';
import { MemoryBus } from '../../aif/communication/bus/memory-bus.js';
import { Ports, relay, runningSums, summer, through, writeAll } from '../support/chains.js';
import { completed, range, started } from '../support/workflows.js';

afterEach(() => jest.restoreAllMocks());

/** Drops the first matching call to or from a worker, and every resend of it, until `letThrough` is called. */
function holdBack(worker, matches) {
  const { publish } = MemoryBus.prototype;
  let first;
  let onLost;
  let onResent;
  jest.spyOn(MemoryBus.prototype, 'publish').mockImplementation(function (subject, bytes) {
    if (new RegExp(`\\._(worker|controller)\\.${worker}\\.`).test(subject) && matches(decode(bytes)))
      first ??= bytes;
    if (bytes === first && !onResent) return onLost();
    publish.call(this, subject, bytes);
    // The bus delivers in its next turn.
    if (bytes === first) setImmediate(onResent);
  });
  return {
    lost: new Promise((resolve) => (onLost = resolve)),
    letThrough: () => new Promise((resolve) => (onResent = resolve)),
  };
}

test('a late watch does not keep a stepped clock from moving', async () => {
  const code = `aim.on('In', (n) => void aim.clock.after(10, () => aim.send('Out', n)));`;
  const { run, outputs, until } = await started(through({ A: { Ports, code } }), {
    bus: 'inline',
    set: { clock: 'stepped' },
  });
  const { letThrough } = holdBack('A', ({ method }) => method === 'watch');
  await run.resume();
  await run.resume();
  await letThrough();
  await run.write('In', 1);
  await until(() => outputs.length > 0);
  expect(outputs).toEqual([1]);
});

test("a replaced instance's late checkpoint does not overwrite its replacement's", async () => {
  const crash = `if (n === 600 && !(await aim.storage.get('crashed'))) { await aim.storage.put('crashed', ''); throw new Error('crash'); }`;
  const Sum = { ...summer, code: summer.code.replace('(n) => {', `async (n) => { ${crash}`) };
  const file = through({ Sum, After: { ...relay, RestartLimit: 1 } });
  const { run, outputs, until } = await started(file, { bus: 'inline', place: { '*': 'all' } });
  const { lost, letThrough } = holdBack(
    'all',
    ({ method, argument }) => method === 'checkpoint' && argument.aim === 'Sum',
  );
  await run.write('In', 0);
  await lost;
  await run.swap({ aim: 'Sum', implementation: 'Sum' });
  await writeAll(run, range(599, 1));
  await until(() => outputs.length === 600);
  await letThrough();
  await writeAll(run, range(10, 600));
  expect([(await completed(run)).aims[0].restarts, outputs]).toEqual([1, runningSums(610)]);
});
