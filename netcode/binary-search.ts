function search(sorted: ArrayLike<number>, limit: number, length: number, countsEqual: boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    const value = sorted[middle]!;
    if (countsEqual ? value <= limit : value < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Counts the values that are at most `limit`, among the first `length` of some values in rising order. */
export function countAtMost(sorted: ArrayLike<number>, limit: number, length = sorted.length): number {
  return search(sorted, limit, length, true);
}

/** Counts the values below `limit`, among values in rising order. That is the index of the first that is not below. */
export function countBelow(sorted: ArrayLike<number>, limit: number): number {
  return search(sorted, limit, sorted.length, false);
}
