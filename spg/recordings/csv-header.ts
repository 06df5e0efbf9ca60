import Papa from 'papaparse';
import { InputError, suggest } from '../../aif/sdk/index.js';

export const MAX_LINES_BEFORE_HEADER = 20;
const DELIMITERS = [',', ';', '\t', '|'];

export interface CsvColumns {
  required: string[];
  /** Read where they are there, so no error suggests renaming one. */
  optional?: string[];
  /** What else a required column is often called. It is never read by such a name, but the error points to it. */
  otherNames?: Map<string, RegExp>;
}

export interface Header {
  line: number;
  delimiter: string;
}

/** A header cell without the spaces and quotes around it. */
export function headerName(cell: string): string {
  return cell.trim().replace(/^"(.*)"$/, '$1');
}

/** Two names mean the same column if this is the same. */
export function columnKey(name: string): string {
  return headerName(name)
    .trim()
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}

interface Candidate extends Header {
  names: string[];
  missing: string[];
  score: number;
}

function otherName({ otherNames }: CsvColumns, wanted: string, names: string[]): string | undefined {
  return names.find((name) => otherNames?.get(wanted)?.test(columnKey(name)));
}

function candidate(text: string, line: number, delimiter: string, columns: CsvColumns): Candidate {
  const [cells = []] = Papa.parse<string[]>(text, { delimiter, newline: '\n' }).data;
  const names = cells.map(headerName).filter((name) => name !== '');
  const keys = new Set(names.map(columnKey));
  const missing = columns.required.filter((name) => !keys.has(columnKey(name)));
  const renamed = missing.filter((name) => otherName(columns, name, names));
  return {
    line,
    delimiter,
    names,
    missing,
    score: columns.required.length - missing.length + renamed.length / 2,
  };
}

function remedy(columns: CsvColumns, missing: string, names: string[]): string {
  const known = new Set([...columns.required, ...(columns.optional ?? [])].map(columnKey));
  const others = names.filter((name) => !known.has(columnKey(name)));
  const other = otherName(columns, missing, others);
  if (other) return `If "${other}" holds it, rename that to "${missing}" in the header.`;
  const hint = suggest(
    missing,
    others.map((name) => name.slice(0, 60)),
  );
  if (hint.startsWith('Did you')) return hint;
  return others.length > 0 ? `Add it, or rename one of${hint.replace('Choose from', '')}` : 'Add it.';
}

/** The first line that has the required columns, whatever comes above it and whatever separates them. */
export function findHeader(file: string, lines: string[], columns: CsvColumns): Header {
  let best: Candidate | undefined;
  for (const [at, text] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const next = candidate(text, at + 1, delimiter, columns);
      if (next.missing.length === 0) return next;
      if (next.score > (best?.score ?? 0)) best = next;
    }
  }
  if (!best) throw new InputError(`${file}: has no header. Start it with: ${columns.required.join(',')}`);
  const { line, missing, names } = best;
  const faults = missing
    .slice(0, 5)
    .map((name) => `${file}: line ${line}: there is no column "${name}". ${remedy(columns, name, names)}`);
  throw new InputError(faults.join('\n'));
}
