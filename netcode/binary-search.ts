/** Counts the values that are at most `limit`, among the first `length` of some values in rising order. */
export function countAtMost(sorted: ArrayLike<number>, limit: number, length = sorted.length): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
