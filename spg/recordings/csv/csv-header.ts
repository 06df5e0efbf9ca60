// Finds a CSV file's header line and its delimiter.
import Papa from 'papaparse';
import { InputError, suggest } from '../../../aif/sdk/index.js';
import { columnKey, headerName } from '../../game/column-names.js';

export const MAX_LINES_BEFORE_HEADER = 20;
/** At least this share of a header's cells look like names. */
const MIN_NAMED_SHARE = 0.7;
const MAX_MISSING_SHOWN = 5;
const MAX_QUOTED_LENGTH = 60;
const DELIMITERS = [',', ';', '\t', '|'];

/** The columns that a reader expects. */
export interface CsvColumns {
  required: string[];
  /** These are read if they are present, so no error suggests renaming one of them. */
  optional?: string[];
  /** Common synonyms of a required column. It is never read by such a name, but the error points to it. */
  otherNames?: Map<string, RegExp>;
  /** The remedy for a column under a synonym, if there is a better one than renaming it. */
  remedyForOtherName?: (other: string, missing: string) => string;
}

/** A file lacks a required column. This is thrown before any of its rows is read. */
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
  /**
   * This is set for JSON Lines and Parquet, whose rows name their own columns. It is the word for a row in messages.
   */
  records?: 'line' | 'row';
}

interface HeaderCandidate extends CsvHeader {
  names: string[];
  missing: string[];
  /** How many of the required columns it has. One under another name counts half. */
  found: number;
  likeness: number;
}

function otherName({ otherNames }: CsvColumns, column: string, names: string[]): string | undefined {
  return names.find((name) => otherNames?.get(column)?.test(columnKey(name)));
}

function missingFrom(names: string[], { required }: CsvColumns): string[] {
  const keys = new Set(names.map(columnKey));
  return required.filter((name) => !keys.has(columnKey(name)));
}

/** Scores how much a line looks like a header: the number of distinct names, or 0 if too few of its cells are names. */
function likenessToHeader(names: string[]): number {
  const words = names.filter((name) => /^[#_\s]*\p{L}[^=]*$/u.test(name));
  return words.length > 1 && words.length >= names.length * MIN_NAMED_SHARE ? new Set(words).size : 0;
}

function parseCandidate(text: string, line: number, delimiter: string, columns: CsvColumns): HeaderCandidate {
  const [cells = []] = Papa.parse<string[]>(text, { delimiter, newline: '\n' }).data;
  const names = cells.map(headerName).filter((name) => name !== '');
  const missing = missingFrom(names, columns);
  const renamed = missing.filter((name) => otherName(columns, name, names));
  const found = columns.required.length - missing.length + renamed.length / 2;
  return { line, delimiter, names, missing, found, likeness: likenessToHeader(names) };
}

function isBetter(candidate: HeaderCandidate, best: HeaderCandidate | undefined): boolean {
  const { found = 0, likeness = 0 } = best ?? {};
  return candidate.found === found ? candidate.likeness > likeness : candidate.found > found;
}

function remedy(columns: CsvColumns, missing: string, names: string[]): string {
  const known = new Set([...columns.required, ...(columns.optional ?? [])].map(columnKey));
  const others = names.filter((name) => !known.has(columnKey(name)));
  const other = otherName(columns, missing, others);
  if (other) {
    const action =
      columns.remedyForOtherName?.(other, missing) ?? `rename that to "${missing}" in the header`;
    return `If "${other}" holds it, ${action}.`;
  }
  const hint = suggest(
    missing,
    others.map((name) => name.slice(0, MAX_QUOTED_LENGTH)),
  );
  // `suggest` either names one close candidate, or lists them all.
  if (hint.startsWith('Did you')) return hint;
  return others.length > 0 ? `Add it, or rename one of${hint.replace('Choose from', '')}` : 'Add it.';
}

/** Names each required column that is not among `names`, with a remedy. Returns undefined if all are there. */
export function describeMissing(place: string, names: string[], columns: CsvColumns): string | undefined {
  const messages = missingFrom(names, columns)
    .slice(0, MAX_MISSING_SHOWN)
    .map((name) => `${place}: there is no column "${name}". ${remedy(columns, name, names)}`);
  return messages.length > 0 ? messages.join('\n') : undefined;
}

/**
 * Finds the first line that has the required columns, under any delimiter and whatever stands above it. If no column
 * is required, it finds the line that looks most like a header.
 */
export function findHeader(file: string, lines: string[], columns: CsvColumns): CsvHeader {
  let best: HeaderCandidate | undefined;
  for (const [index, text] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const next = parseCandidate(text, index + 1, delimiter, columns);
      if (next.found > 0 && next.missing.length === 0) return next;
      if (isBetter(next, best)) best = next;
    }
  }
  if (!best) {
    if (lines[0]?.includes('\0'))
      throw new InputError(
        `${file}: is not text, or may be UTF-16 with no byte-order mark. Save it as UTF-8.`,
      );
    const example = columns.required.join(',') || 'time,player,x,y';
    throw new MissingColumnsError(`${file}: has no header. Start it with: ${example}`, []);
  }
  const message = describeMissing(`${file}: line ${best.line}`, best.names, columns);
  if (message) throw new MissingColumnsError(message, best.names);
  return best;
}
