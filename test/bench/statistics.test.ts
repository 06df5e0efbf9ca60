import { bisectCapacity, holds } from '../../bench/speed/capacity.js';
import { interleave } from '../../bench/speed/interleave.js';
import { countBursts, smallMessage } from '../../bench/speed/round-timer.js';
import { growthOf } from '../../bench/speed/soak.js';
import { median, ratioOf, timingOf, verdictOn } from '../../bench/speed/statistics.js';

test('a timing has the median, the 99th percentile and the spread of its rounds', () => {
  const hundred = Array.from({ length: 100 }, (_, at) => 100 - at);
  expect(timingOf([hundred.slice(0, 50), hundred.slice(50)])).toEqual({
    samples: 100,
    meanMs: 50.5,
    medianMs: 50.5,
    p99Ms: 99,
    spreadMs: [25.5, 75.5],
  });
  expect(() => timingOf([[]])).toThrow('nothing was measured');
});

test('a ratio pairs the rounds, so neither a drift in speed nor one bad round moves it', () => {
  const ours = [[2], [20], [200], [9000], [4]];
  const theirs = [[1], [10], [100], [100], [4]];
  expect(ratioOf(ours, theirs, median)).toEqual({ value: 2, spread: [2, 2] });
});

test.each([
  [1.25, { atMost: 1.25 }, 'met'],
  [1.251, { atMost: 1.25 }, 'missed'],
  [4, { atLeast: 4 }, 'met'],
  [3.999, { atLeast: 4 }, 'missed'],
  [0.009, { under: 0.01 }, 'met'],
  [0.01, { under: 0.01 }, 'missed'],
  [NaN, { atMost: 1 }, 'missed'],
])('%d against %j is %s', (value, target, verdict) => {
  expect(verdictOn(value, target)).toBe(verdict);
});

test('cases take turns to go first, and the warm-up is left out', async () => {
  const order = [];
  const benchCase = (name) => async () => [order.push(name)];
  const rounds = await interleave({ a: benchCase('a'), b: benchCase('b') }, { warmUps: 1, rounds: 2 });
  expect(order.join('')).toBe('abbaab');
  expect(rounds).toEqual({ a: [[4], [5]], b: [[3], [6]] });
});

test('bisection finds the largest number of players that holds, wherever that is', async () => {
  const counts = [16, 32, 64, 128, 256, 1000];
  for (const max of [0, ...counts]) expect(await bisectCapacity(counts, 64, async (n) => n <= max)).toBe(max);
});

test('a burst that lacks a message is never counted', () => {
  let bursts = 0;
  const handle = countBursts(2, () => bursts++);
  for (const tick of [0, 1]) handle(smallMessage(tick));
  expect(() => handle(smallMessage(1))).toThrow('message 1 came in place of 0');
  expect(bursts).toBe(1);
});

test('growth is from the first tenth after the warm-up to the last', () => {
  const sizes = [10, 500, 100, 100, ...Array(16).fill(105), 125, 125];
  const samples = sizes.map((megabytes) => ({ processes: 1, megabytes, residentMegabytes: 2 * megabytes }));
  expect(growthOf(samples, 2)).toEqual({
    firstMegabytes: 100,
    lastMegabytes: 125,
    growth: 0.25,
    peakMegabytes: 500,
    peakResidentMegabytes: 1000,
  });
});

test.each([
  [{}, true],
  [{ lateRatio: 0.01 }, false],
  [{ unpredictedRatio: 0.011 }, false],
  [{ audited: { planned: 0.06, judged: 0.059 } }, false],
  [{ audited: { planned: 0, judged: 0 } }, false],
  [{ audited: undefined }, false],
])('a match holds only if its ticks, its twin and its Auditor all keep up: %j', (change, expected) => {
  const healthy = { lateRatio: 0.009, unpredictedRatio: 0.01, audited: { planned: 0.06, judged: 0.06 } };
  expect(holds({ ...healthy, ...change })).toBe(expected);
});
