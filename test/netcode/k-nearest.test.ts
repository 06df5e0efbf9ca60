import fc from 'fast-check';
import { countAtMost } from '../../netcode/binary-search.js';
import { KNearest } from '../../netcode/k-nearest.js';
import { SEEDED } from '../support/files.js';

const smallNumbers = fc.array(fc.nat(6), { maxLength: 20 });

function select(distances, k, winsTie?) {
  const nearest = new KNearest(k, winsTie);
  distances.forEach((distance, item) => nearest.offer(item, distance));
  return nearest.items;
}

test('the k nearest are the first k of a stable sort', () => {
  const property = fc.property(smallNumbers, fc.nat(5), (distances, k) => {
    const sorted = [...distances.keys()].sort((a, b) => distances[a] - distances[b]);
    expect(select(distances, k)).toEqual(sorted.slice(0, k));
  });
  fc.assert(property, SEEDED);
});

test("the caller's rule breaks ties, and an unknown distance comes last", () => {
  expect(select([NaN, 2, 2, 1], 4, (item, other) => item > other)).toEqual([3, 2, 1, 0]);
});

test('binary search counts the values up to a limit', () => {
  const property = fc.property(smallNumbers, fc.integer({ min: -1, max: 7 }), (values, limit) => {
    const sorted = values.toSorted((a, b) => a - b);
    expect(countAtMost(sorted, limit)).toBe(values.filter((value) => value <= limit).length);
  });
  fc.assert(property, SEEDED);
});
