import { columnKey, headerName } from '../../game/column-names.js';
import Papa from 'papaparse';
import { InputError, suggest } from '../../../aif/sdk/index.js';

export const MAX_LINES_BEFORE_HEADER = 20;
const MIN_NAMED_SHARE = 0.7;
const DELIMITERS = [',', ';', '\t', '|'];

export interface CsvColumns {
  required: string[];
  /** Read where they are there, so no error suggests renaming one. */
  optional?: string[];
  /** What else a required column is often called. It is never read by such a name, but the error points to it. */
  otherNames?: Map<string, RegExp>;
  /** What to do about a column under another name, if there is a better way than to rename it. */
  remedyForOtherName?: (other: string, missing: string) => string;
}

/** Thrown before any row of the file is read. */
export class MissingColumnsError extends InputError {
  constructor(
    message: string,
    /** The columns that the file has. */
    readonly names: string[],
  ) {
    super(message);
  }
}

export interface CsvHeader {
  line: number;
  delimiter: string;
  /** Set where each row names its own columns and may leave any out: what messages count such rows as. */
  records?: 'line' | 'row';
}

interface Candidate extends CsvHeader {
  names: string[];
  missing: string[];
  /** How many of the required columns it has. One under another name counts half. */
  found: number;
  likeness: number;
}

function otherName({ otherNames }: CsvColumns, spec: string, names: string[]): string | undefined {
  return names.find((name) => otherNames?.get(spec)?.test(columnKey(name)));
}

function missingFrom(names: string[], { required }: CsvColumns): string[] {
  const keys = new Set(names.map(columnKey));
  return required.filter((name) => !keys.has(columnKey(name)));
}

/** With no name to look for: a header has the most different names, and few cells that are not names. */
function likenessToHeader(names: string[]): number {
  const words = names.filter((name) => /^[#_\s]*\p{L}[^=]*$/u.test(name));
  return words.length > 1 && words.length >= names.length * MIN_NAMED_SHARE ? new Set(words).size : 0;
}

function candidate(text: string, line: number, delimiter: string, columns: CsvColumns): Candidate {
  const [cells = []] = Papa.parse<string[]>(text, { delimiter, newline: '\n' }).data;
  const names = cells.map(headerName).filter((name) => name !== '');
  const missing = missingFrom(names, columns);
  const renamed = missing.filter((name) => otherName(columns, name, names));
  const found = columns.required.length - missing.length + renamed.length / 2;
  return { line, delimiter, names, missing, found, likeness: likenessToHeader(names) };
}

function remedy(columns: CsvColumns, missing: string, names: string[]): string {
  const known = new Set([...columns.required, ...(columns.optional ?? [])].map(columnKey));
  const others = names.filter((name) => !known.has(columnKey(name)));
  const other = otherName(columns, missing, others);
  if (other)
    return `If "${other}" holds it, ${columns.remedyForOtherName?.(other, missing) ?? `rename that to "${missing}" in the header`}.`;
  const hint = suggest(
    missing,
    others.map((name) => name.slice(0, 60)),
  );
  if (hint.startsWith('Did you')) return hint;
  return others.length > 0 ? `Add it, or rename one of${hint.replace('Choose from', '')}` : 'Add it.';
}

/** Names each required column that is not among `names`, with its remedy. Undefined if all are there. */
export function describeMissing(place: string, names: string[], columns: CsvColumns): string | undefined {
  const faults = missingFrom(names, columns)
    .slice(0, 5)
    .map((name) => `${place}: there is no column "${name}". ${remedy(columns, name, names)}`);
  return faults.length > 0 ? faults.join('\n') : undefined;
}

/**
 * The first line that has the required columns, whatever comes above it and whatever separates them. If none is
 * required, it is the line that is most like a header.
 */
export function findHeader(file: string, lines: string[], columns: CsvColumns): CsvHeader {
  let best: Candidate | undefined;
  for (const [at, text] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const next = candidate(text, at + 1, delimiter, columns);
      if (next.found > 0 && next.missing.length === 0) return next;
      if ((next.found - (best?.found ?? 0) || next.likeness - (best?.likeness ?? 0)) > 0) best = next;
    }
  }
  if (!best) {
    if (lines[0]?.includes('\0'))
      throw new InputError(
        `${file}: is not text, or may be UTF-16 with no byte-order mark. Save it as UTF-8.`,
      );
    const spec = columns.required.join(',') || 'time,player,x,y';
    throw new MissingColumnsError(`${file}: has no header. Start it with: ${spec}`, []);
  }
  const fault = describeMissing(`${file}: line ${best.line}`, best.names, columns);
  if (fault) throw new MissingColumnsError(fault, best.names);
  return best;
}
