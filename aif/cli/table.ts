/** A name may hold anything, and must not move the cursor. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, '?'),
  );
}

/** Columns as wide as their contents. A heading that starts with ">" marks one of numbers, which is set to the right. */
export function formatTable(headings: string[], rows: (string | number)[][]): string {
  const lines = [headings.map((heading) => heading.replace(/^>/, '')), ...rows].map((row) =>
    row.map((cell) => printable(String(cell))),
  );
  const widths = headings.map((_, at) => Math.max(...lines.map((line) => line[at]?.length ?? 0)));
  const pad = (cell: string, at: number): string =>
    cell[headings[at]!.startsWith('>') ? 'padStart' : 'padEnd'](widths[at]!);
  return lines.map((line) => `${line.map(pad).join('  ').trimEnd()}\n`).join('');
}
