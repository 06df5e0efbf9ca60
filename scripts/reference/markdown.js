import { markdownTable } from '../../dist/bench/tables.js';

export const code = (text) => `\`${text}\``;

export const codeList = (items) => items.map(code).join(', ');

/** Outside code spans, Markdown would take `<name>` for HTML, and `*` for emphasis. */
export function escapeText(text) {
  return text.replace(/(`[^`]*`)|[<*]/g, (match, span) => span ?? `\\${match}`);
}

/** A table of these rows, or nothing if there are none. */
export function table(header, rows) {
  const cell = (text) => escapeText(text).replace(/\s+/g, ' ').replaceAll('|', '\\|').trim();
  const cells = rows.map((row) => row.map(cell));
  return cells.length === 0 ? '' : markdownTable(header, cells);
}

/** Joins paragraphs, tables and headings, and leaves out those that are empty. */
export function paragraphs(...parts) {
  const filled = parts.flat().filter(Boolean);
  return `${filled.map((part) => part.trim()).join('\n\n')}\n`;
}

/** The text with a capital and a full stop, which `--help` leaves out. */
export function sentence(text) {
  return text.replace(/^[a-z]/, (letter) => letter.toUpperCase()).replace(/(?<!\.)$/, '.');
}

/** The first sentence of a text. A full stop that no space follows, as in a file's name, ends none. */
export function firstSentence(text) {
  return text.split(/(?<=\.)\s/)[0];
}
