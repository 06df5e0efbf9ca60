// What loggers write in place of a position that they do not have.

/** Rows of nines, and the limits of integer types. Any magnitude from `BEYOND_ANY_WORLD` up counts too. */
const SENTINELS = new Set([
  999,
  9999,
  99_999,
  999_999,
  9_999_999,
  99_999_999,
  999_999_999,
  32_767,
  32_768,
  65_535,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32 - 1,
]);
const LEAST_SENTINEL = Math.min(...SENTINELS);
const BEYOND_ANY_WORLD = 1e15;

/** Whether a value may be part of a placeholder. It rules most positions out without a call of `looksLikePlaceholder`. */
export function mayBePlaceholder(value: number): boolean {
  const size = Math.abs(value);
  return size === 0 || size >= BEYOND_ANY_WORLD || (size >= LEAST_SENTINEL && Number.isInteger(size));
}

/**
 * Whether a position looks like (-9999, 3) or (0, 0, 0). A player may really be there, so callers also look for a jump.
 */
export function looksLikePlaceholder(axes: number[], valueOf: (column: number) => number): boolean {
  const isSentinel = (column: number): boolean => {
    const size = Math.abs(valueOf(column));
    return size >= BEYOND_ANY_WORLD || SENTINELS.has(size);
  };
  return axes.some(isSentinel) || (axes.length > 0 && axes.every((column) => valueOf(column) === 0));
}
