// AIMs in one worker die together, so their checkpoints must cover the messages between them.
import { jest } from '@jest/globals';
import { MemoryBus } from '../../aif/communication/bus/memory-bus.js';
import { runningSums, through, writeAll } from '../support/chains.js';
import { completed, input, output, range, started } from '../support/workflows.js';

afterEach(() => jest.restoreAllMocks());

const BULK_BYTES = 64 * 1024;
const BULKY = '{int32 n; uint8[] bulk}';

/** Adds its inputs up, and passes bulky messages between its AIMs. The last one throws once at each of `crashes`. */
function bulkyChain({ crashes = [], inSum = '' } = {}) {
  const aim = (from, to, code) => ({ Ports: [input('In', from), output('Out', to)], RestartLimit: 5, code });
  const sums = crashes.map((n) => runningSums(n + 1).at(-1));
  return through({
    Pack: aim(
      'int32',
      BULKY,
      `aim.on('In', (n) => aim.send('Out', { n, bulk: new Uint8Array(${BULK_BYTES}) }));`,
    ),
    Sum: aim(
      BULKY,
      BULKY,
      `let sum = 0;
      aim.on('In', async ({ n, bulk }) => { ${inSum} aim.send('Out', { n: (sum += n), bulk }); });
      return { snapshot: () => sum, restore: (saved) => void (sum = saved) };`,
    ),
    Unpack: aim(
      BULKY,
      'int32',
      `aim.on('In', async ({ n }) => {
        if ([${sums}].includes(n) && !(await aim.storage.get('at' + n))) { await aim.storage.put('at' + n, ''); throw new Error('crash'); }
        aim.send('Out', n);
      });`,
    ),
  });
}

const ONE_WORKER = { bus: 'inline', place: { '*': 'all' } };

test('checkpoints leave out the messages that a reader in the same worker has consumed', async () => {
  const { run, outputs, until } = await started(bulkyChain(), ONE_WORKER);
  const { publish } = MemoryBus.prototype;
  const toController = { checkpoints: 0, bytes: 0 };
  jest.spyOn(MemoryBus.prototype, 'publish').mockImplementation(function (subject, bytes) {
    if (subject.includes('._controller.all.') && Buffer.from(bytes).includes('checkpoint')) {
      toController.checkpoints++;
      toController.bytes += bytes.length;
    }
    publish.call(this, subject, bytes);
  });
  for (const n of range(1000)) {
    await run.write('In', n);
    await until(() => outputs.length > n);
  }
  await completed(run);
  expect(toController.checkpoints).toBeGreaterThan(5);
  expect(toController.bytes / toController.checkpoints).toBeLessThan(4 * BULK_BYTES);
});

test.each([
  ['idle', ''],
  ['busy when its checkpoint is requested', 'await aim.storage.list();'],
])('a restart loses and repeats nothing, with an AIM that is %s', async (_, inSum) => {
  const { run, outputs } = await started(bulkyChain({ crashes: [70, 200, 530], inSum }), ONE_WORKER);
  await writeAll(run, range(700));
  const { aims } = await completed(run);
  expect(aims.map(({ restarts, dropped }) => [restarts, dropped])).toEqual(range(3).map(() => [3, 0]));
  expect(outputs).toEqual(runningSums(700));
});
