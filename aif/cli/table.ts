/** A name may hold anything, and must not move the cursor. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, '?'),
  );
}

/** All that a terminal would obey, or that turns the direction of text, but for a tab and a line's end. */
const CONTROLS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text of any number of lines that an AIM had a hand in. Controls become JSON's escapes, so JSON stays JSON. */
export function plainText(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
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
