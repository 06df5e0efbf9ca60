/** A wrong argument, as an error message shows it. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `the bigint ${value}`;
  return typeof value === 'object' && value !== null ? 'an object' : `${String(value)}`;
}
