import fc from 'fast-check';
import { quantile, quantileBucket } from '../../netcode/quantile.js';
import { SEEDED } from '../support/files.js';

test.each([
  ['upper', [10, 20, 30, 40]],
  ['lower', [10, 10, 20, 40]],
  ['linear', [10, 17.5, 25, 40]],
])('the %s quantiles of four values', (method, expected) => {
  expect([0, 0.25, 0.5, 1].map((share) => quantile([40, 10, 30, 20], share, method))).toEqual(expected);
  expect(quantile([], 0.5, method)).toBeUndefined();
});

test('a histogram gives the lower quantile of the values that it counts', () => {
  const histograms = fc.array(fc.nat(5), { maxLength: 8 });
  fc.assert(
    fc.property(histograms, fc.nat(100), (counts, percent) => {
      const values = counts.flatMap((count, bucket) => Array(count).fill(bucket));
      expect(quantileBucket(counts, percent / 100)).toBe(quantile(values, percent / 100, 'lower') ?? -1);
    }),
    SEEDED,
  );
});
