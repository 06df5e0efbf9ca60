import { DECIMAL } from './parse-number.js';

const FORMULA = /^\s*[=+\-@＝＋－＠]/;

function csvCell(value: string | number | boolean | undefined): string {
  if (typeof value !== 'string') return String(value ?? '');
  // A leading space prevents formula injection in a spreadsheet, and the reader of recordings trims it off.
  if (FORMULA.test(value) && !DECIMAL.test(value)) return `" ${value.trimStart().replaceAll('"', '""')}"`;
  return /[",;|]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
}

/** Formats one line, without its line ending. The values must hold no control characters. */
export function csvLine(values: (string | number | boolean | undefined)[]): string {
  return values.map(csvCell).join(',');
}
