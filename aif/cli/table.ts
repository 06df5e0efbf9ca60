import { printable } from './escape.js';

/** Pads each column to its widest cell, and returns a line for each row. The first row sets the number of columns. */
export function alignColumns(rows: string[][], isRightAligned: (column: number) => boolean): string[] {
  const widths = rows[0]!.map((_, column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number): string =>
    isRightAligned(column) ? cell.padStart(widths[column]!) : cell.padEnd(widths[column]!);
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

/** Formats a table for a terminal. A heading that starts with ">" marks a column that is aligned to the right. */
export function formatTable(headings: string[], rows: (string | number)[][]): string {
  const titles = headings.map((heading) => heading.replace(/^>/, ''));
  const cells = [titles, ...rows].map((row) => row.map((cell) => printable(String(cell))));
  const lines = alignColumns(cells, (column) => headings[column]!.startsWith('>'));
  return `${lines.join('\n')}\n`;
}
