// Formats numbers and lists for the text that users read.

/** Printed in place of a figure that could not be measured. */
export const NOT_MEASURED = '-';

export function capitalised(text: string): string {
  return `${text[0]!.toUpperCase()}${text.slice(1)}`;
}

/** A count with its noun, as in "1 player" or "1,200 players". */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatInteger(count)} ${count === 1 ? singular : plural}`;
}

/** A list in prose, as in "a, b and c". */
export function listed(items: (string | number)[]): string {
  return new Intl.ListFormat('en-GB').format(items.map(String));
}

/** Rounds, and separates thousands with commas. */
export function formatInteger(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

/** Keeps three significant digits, since a game's unit of length may be of any size. */
export function formatAmount(value: number | null): string {
  if (value === null) return NOT_MEASURED;
  if (value === 0) return '0';
  if (value >= 1e9 || value < 1e-4) return value.toExponential(1);
  return value >= 999.5 ? formatInteger(value) : value.toPrecision(3);
}

/** Keeps two decimals, or more where a ratio above zero would otherwise read as 0.00. */
export function formatRatio(value: number | null): string {
  if (value !== null && value > 0 && value < 0.005) return value.toPrecision(1);
  return value === null || value >= 100 ? formatAmount(value) : value.toFixed(2);
}

/** Formats a share from 0 to 1 as a percentage. */
export function formatPercent(share: number | null): string {
  if (share === null) return NOT_MEASURED;
  const decimals = share > 0 && share < 0.001 ? 2 : 1;
  return `${(share * 100).toFixed(decimals)}%`;
}
