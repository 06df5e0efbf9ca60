import { execFileSync } from 'node:child_process';
import { v8Flags } from '../../aif/execution/launchers/v8-flags.js';
import { CollectionRate } from '../../aif/execution/worker/garbage-collection.js';

const flagsOf = (policy, cores) => v8Flags({ isLowPriority: false, ...policy }, cores);
const inliningFlags = (policy, cores) => flagsOf(policy, cores).filter((flag) => flag.includes('inlined'));

test("V8's helper threads leave a core to the AIMs", () => {
  const helpers = (cores) => flagsOf({}, cores).find((flag) => flag.startsWith('--v8-pool-size'));
  expect([1, 2, 4, 64].map(helpers)).toEqual([1, 1, 3, 4].map((size) => `--v8-pool-size=${size}`));
});

test('inlining is cut only where workers of one AIM crowd the cores', () => {
  expect(inliningFlags({ workerCount: 14 }, 2)).toHaveLength(1);
  expect(inliningFlags({ workerCount: 14 }, 8)).toEqual([]);
  expect(inliningFlags({ workerCount: 14, aimCount: 5 }, 2)).toEqual([]);
  expect(inliningFlags({}, 1)).toEqual([]);
});

test('a worker that asks for memory gets a larger heap, within its limit', () => {
  const heapOf = (policy) =>
    flagsOf({ workerCount: 14, ...policy }, 2)
      .join(' ')
      .match(/(?<=semi-space-size=|growing-percent=)\d+/g)
      .map(Number);
  const requestedBytes = 2 ** 26;
  expect([{}, { requestedBytes }, { requestedBytes, memoryBytes: 2 ** 27 }].map(heapOf)).toEqual([
    [2, 100],
    [8, 400],
    [4, 100],
  ]);
  expect([1, 2].map((aimCount) => heapOf({ workerCount: 5, aimCount })[0])).toEqual([2, 8]);
});

test('this Node takes every flag, and collects garbage with them', () => {
  const flags = flagsOf({ workerCount: 14, memoryBytes: 2 ** 27 }, 2);
  const script = 'gc({ type: "minor" }); gc(); "collected"';
  expect(execFileSync(process.execPath, [...flags, '--expose-gc', '-p', script], { encoding: 'utf8' })).toBe(
    'collected\n',
  );
});

test('full collections count as frequent only when several come close together', () => {
  const rate = new CollectionRate();
  const timesMs = [0, 100, 10_000, 20_000, 21_000, 22_000];
  expect(timesMs.filter((timeMs) => rate.isFrequentAfter(timeMs))).toEqual([22_000]);
});
