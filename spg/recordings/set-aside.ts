// Real logs hold things that are not play, such as comments, truncated lines and other tables. The reader skips them
// ("sets them aside") within limits, counts them, and reports each kind to the user.
import { InputError } from '../../aif/sdk/index.js';
import { counted } from '../wording.js';

/** For each kind: its singular, its plural, and what follows for the user. */
const KINDS = {
  cutLine: ['last line that is cut short', 'last lines that are cut short', 'The rows before are read.'],
  brokenLine: ['line that is no whole row', 'lines that are no whole rows', 'The rows around are read.'],
  comment: ['comment', 'comments', 'The rows around are read.'],
  unitsRow: ['row of units', 'rows of units', 'The rows below are read.'],
  notFinite: [
    'value that is infinite or undefined',
    'values that are infinite or undefined',
    'Such a cell counts as empty.',
  ],
  noKey: ['row with no player or no time', 'rows with no player or no time', 'They are taken for events.'],
  crowded: [
    'row that came too soon to have a tick of its own',
    'rows that came too soon to have a tick of their own',
    'To keep every row, raise "tickRate".',
  ],
  otherTable: [
    "file without the recording's columns",
    "files without the recording's columns",
    'If it holds play, give it the columns of the others.',
  ],
  otherFormat: [
    'file in a format that is not read',
    'files in formats that are not read',
    'If it holds play, save it as .csv, .jsonl or .parquet.',
  ],
  otherRecording: [
    'folder with its own recording.json',
    'folders with their own recording.json',
    'To make it a part of this recording, remove that file.',
  ],
} as const;

export interface SetAsideCount {
  kind: keyof typeof KINDS;
  count: number;
  /** Where the first one is: its file, and its line and column if it has them. */
  first: string;
}

/** Counts what was skipped in a recording's files, by kind. */
export class SetAsideCounter {
  private readonly byKind = new Map<SetAsideCount['kind'], SetAsideCount>();

  add(kind: SetAsideCount['kind'], place: string): void {
    const known = this.byKind.get(kind);
    if (known) known.count++;
    else this.byKind.set(kind, { kind, count: 1, first: place });
  }

  get counts(): SetAsideCount[] {
    return [...this.byKind.values()];
  }
}

export function describeSetAside({ kind, count, first }: SetAsideCount): string {
  const [singular, plural, consequence] = KINDS[kind];
  const which = count === 1 ? '' : ', of which this is the first';
  return `${first}: set aside ${counted(count, singular, plural)}${which}. ${consequence}`;
}

/** A spreadsheet may save a million empty rows, each with its separators. */
const MAX_BLANK = { lines: 4_000_000, characters: 100_000_000 };

/**
 * Limits the number of lines that hold no row. Each row allows one more, since some programs write a blank line after
 * every row.
 */
export class BlankLineLimit {
  private lines = 0;
  private characters = 0;

  addRow(): void {
    this.lines--;
  }

  add(file: string, line: number, characters: number): void {
    this.characters += characters;
    this.lines++;
    if (this.lines <= MAX_BLANK.lines && this.characters <= MAX_BLANK.characters) return;
    const limit =
      this.lines > MAX_BLANK.lines ? `${MAX_BLANK.lines} lines` : `${MAX_BLANK.characters} characters`;
    throw new InputError(
      `${file}: line ${line}: the blank lines are past the limit of ${limit}. Remove them.`,
    );
  }
}

/** A logger that is killed, or prints a message, breaks a line now and then. More than this means a wrong format. */
const MAX_BROKEN = { lines: 10, shareOfRows: 0.01 };

/** Sets aside the malformed lines of one file while they are few, and otherwise throws the error of the first. */
export class BrokenLineLimit {
  private count = 0;
  private firstError: InputError | undefined;

  constructor(
    private readonly file: string,
    private readonly setAside: SetAsideCounter | undefined,
  ) {}

  /** `rows` is the number of valid rows before this line. */
  add(line: number, rows: number, problem: string): void {
    const place = `${this.file}: line ${line}`;
    this.firstError ??= new InputError(`${place}: ${problem}`);
    this.count++;
    if (!this.setAside || this.count > MAX_BROKEN.lines + rows * MAX_BROKEN.shareOfRows)
      throw this.firstError;
    this.setAside.add('brokenLine', place);
  }
}

/** What the files of one recording share while they are read. */
export interface ReadContext {
  blankLines: BlankLineLimit;
  /** If this is absent, whatever would be set aside is an error. */
  setAside?: SetAsideCounter;
}
