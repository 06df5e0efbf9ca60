const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

function csvCell(value: string | number | boolean | undefined): string {
  if (typeof value !== 'string') return String(value ?? '');
  // After a space a spreadsheet sees no formula, and the reader of recordings trims it off.
  if (FORMULA.test(value) && !NUMBER.test(value)) return `" ${value.trimStart().replaceAll('"', '""')}"`;
  return /[",;|]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
}

/** With no line end. The text in it holds no control character. */
export function csvLine(values: (string | number | boolean | undefined)[]): string {
  return values.map(csvCell).join(',');
}
