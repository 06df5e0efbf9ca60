// The streaming CSV reader. Papa Parse splits the cells, and this file copes with what real logs hold beside rows.
import Papa from 'papaparse';
import { InputError } from '../../../aif/sdk/index.js';
import { columnKey } from '../../game/column-names.js';
import { type Bytes, CutShortError, MAX_ROW_LENGTH, streamText } from '../../text-stream.js';
import { BlankLineLimit, BrokenLineLimit, type ReadContext } from '../set-aside.js';
import {
  type CsvColumns,
  type CsvHeader,
  findHeader,
  MAX_LINES_BEFORE_HEADER,
  MissingColumnsError,
} from './csv-header.js';
import { CsvRow } from './csv-row.js';
import {
  endsInHeader,
  hasCutVector,
  isComment,
  isUnitsRow,
  joinVectors,
  looksCut,
  MIN_ROWS_FOR_PATTERN,
} from './irregular-lines.js';

/** The last line is compared with this many rows before it, to tell whether it is truncated. */
const RECENT_ROWS = 32;
const UNCLOSED_QUOTE = 'opens a quote that is never closed';
const TOO_LONG = `is over ${MAX_ROW_LENGTH} characters long`;
const CSV_ENDING = /\.[ct]sv(\.gz)?$/i;

export function isCsvFile(path: string): boolean {
  return CSV_ENDING.test(path);
}

/** This is called once the header is known. It returns the function to call each time that `row` holds a new row. */
export type RowHandlerFactory = (row: CsvRow) => () => void;

function isBlank(cell: string): boolean {
  return cell.trim() === '';
}

function lineEndsIn(cells: string[]): number {
  return cells.reduce((sum, cell) => sum + (cell.includes('\n') ? cell.split('\n').length - 1 : 0), 0);
}

interface OpenTable {
  row: CsvRow;
  /** The header's cells, as they are written. */
  names: string[];
  /** How many cells a row needs in order to reach the last required column. */
  neededCells: number;
  handleRow: () => void;
}

/** Parses a file from its header on. It counts lines for error messages, which Papa Parse does not. */
class CsvBodyParser {
  private readonly parser: Papa.Parser;
  private line: number;
  /** This is set once the header line has been parsed. */
  private table: OpenTable | undefined;
  private readonly brokenLines: BrokenLineLimit;
  private isUnderHeader = true;
  /** A ring buffer of the latest rows. */
  private readonly recent: string[][] = [];
  private rows = 0;

  constructor(
    private readonly file: string,
    private readonly header: CsvHeader,
    private readonly required: string[],
    private readonly createHandler: RowHandlerFactory,
    private readonly context: ReadContext,
  ) {
    this.parser = new Papa.Parser({ delimiter: header.delimiter, newline: '\n' });
    this.line = header.line;
    this.brokenLines = new BrokenLineLimit(file, context.setAside);
  }

  /** Handles the complete rows of the text, and returns the remainder. */
  feed(text: string): string {
    const lines = text.slice(0, text.lastIndexOf('\n') + 1);
    const { data, errors, meta } = this.parser.parse(lines, 0, true) as Papa.ParseResult<string[]>;
    const hasQuotes = lines.includes('"');
    const firstLine = this.line;
    const misquoted = new Set(errors.map(({ row }) => row));
    for (let index = 0; index < data.length; index++) {
      const innerLines = hasQuotes ? lineEndsIn(data[index]!) : 0;
      // An unclosed quote made the parser run on to a later row's quote. Parsing resumes at the next line, so that
      // the rows between are not lost.
      if (misquoted.has(index) && (innerLines > 0 || (this.canSkip && hasCutVector(data[index]!)))) {
        if (!this.canSkip) this.fail(UNCLOSED_QUOTE);
        this.brokenLines.add(this.line++, this.rows, `${UNCLOSED_QUOTE}. Correct it.`);
        const followingLines = text.split('\n').slice(this.line - firstLine);
        return this.feed(followingLines.join('\n'));
      }
      this.handleLine(data[index]!);
      this.line += 1 + innerLines;
    }
    const rest = text.slice(meta.cursor);
    if (rest.length > MAX_ROW_LENGTH) this.fail(rest.includes('\n') ? UNCLOSED_QUOTE : TOO_LONG);
    return rest;
  }

  /** Handles the end of the text. `isCut` says that the file is known to be truncated. */
  finish(text: string, isCut: boolean): void {
    const rest = this.feed(text);
    const { setAside } = this.context;
    if (setAside && (isCut || this.isCutLine(rest)))
      setAside.add('cutLine', `${this.file}: line ${this.line}`);
    else if (rest !== '' && this.feed(`${rest}\n`) !== '') this.fail(UNCLOSED_QUOTE);
    this.table?.row.checkDecimalMarks();
  }

  /**
   * Whether a last line without a line ending was still being written. Many programs leave the ending off a complete
   * line.
   */
  private isCutLine(text: string): boolean {
    if (!this.table || isBlank(text) || text.includes('\n')) return false;
    const [cells] = (this.parser.parse(`${text}\n`, 0, true) as Papa.ParseResult<string[]>).data;
    if (!cells) return true;
    if (cells.every(isBlank)) return false;
    return looksCut(joinVectors(cells, this.header.delimiter), this.recent, this.table.names.length);
  }

  /** A malformed row may be skipped only after enough valid rows have shown that the format itself is right. */
  private get canSkip(): boolean {
    return this.context.setAside !== undefined && this.rows >= MIN_ROWS_FOR_PATTERN;
  }

  private fail(problem: string): never {
    throw new InputError(`${this.file}: the row after line ${this.line - 1} ${problem}. Correct it.`);
  }

  private handleLine(rawCells: string[]): void {
    if (!this.table) this.table = this.openTable(rawCells);
    else if (!this.skipNonRow(rawCells, this.table.names)) this.handleDataLine(rawCells, this.table);
  }

  private openTable(names: string[]): OpenTable {
    const row = new CsvRow(this.file, this.header, names);
    const required = new Set(this.required.map(columnKey));
    const neededCells = names.findLastIndex((name) => required.has(columnKey(name))) + 1;
    return { row, names, neededCells, handleRow: this.createHandler(row) };
  }

  /** Skips a blank line, a comment or a repeated header, as concatenated files have. Returns whether it was one. */
  private skipNonRow(cells: string[], names: string[]): boolean {
    const { blankLines, setAside } = this.context;
    const isHeader = cells[0] === names[0] && cells.every((cell, index) => cell === names[index]);
    if (isHeader) this.isUnderHeader = true;
    else if (setAside && isComment(cells)) setAside.add('comment', `${this.file}: line ${this.line}`);
    else if (!cells.every(isBlank)) return false;
    const characters = cells.reduce((sum, cell) => sum + cell.length + 1, 0);
    blankLines.add(this.file, this.line, characters);
    return true;
  }

  private handleDataLine(rawCells: string[], { row, names, neededCells, handleRow }: OpenTable): void {
    const { blankLines, setAside } = this.context;
    const cells = rawCells.length > names.length ? this.fitToWidth(rawCells, names.length) : rawCells;
    const problem = this.describeBrokenLine(rawCells, cells, names, neededCells);
    if (problem) {
      this.brokenLines.add(this.line, this.rows, problem);
      return;
    }
    row.cells = cells;
    row.line = this.line;
    const isUnits = this.isUnderHeader && isUnitsRow(cells);
    this.isUnderHeader = false;
    if (isUnits && setAside) {
      row.units = cells;
      setAside.add('unitsRow', row.locate());
      return;
    }
    blankLines.addRow();
    this.recent[this.rows++ % RECENT_ROWS] = cells;
    handleRow();
  }

  /**
   * Says why a line is not a valid row. Early in a file, a short row is left to its handler, which names the column.
   */
  private describeBrokenLine(
    rawCells: string[],
    cells: string[],
    names: string[],
    neededCells: number,
  ): string | undefined {
    if (endsInHeader(rawCells, names)) return 'runs into the header. Correct it.';
    if (cells.length > names.length) {
      const remedy = `Put quotes around any cell that holds ${JSON.stringify(this.header.delimiter)}.`;
      const problem = `has ${cells.length} cells for ${names.length} columns. ${remedy}`;
      if (this.canSkip) return problem;
      throw new InputError(`${this.file}: line ${this.line}: ${problem}`);
    }
    const isLogMessage =
      this.context.setAside !== undefined && cells.length === 1 && /\p{L} /u.test(cells[0]!);
    const isShort = this.canSkip && cells.length < Math.max(neededCells, 2);
    return names.length > 1 && (isLogMessage || isShort)
      ? `the row ends before column "${names[cells.length]}". Complete or remove it.`
      : undefined;
  }

  /** Rejoins unquoted vectors and drops trailing blank cells, for a row that has more cells than the header. */
  private fitToWidth(rawCells: string[], width: number): string[] {
    const cells = joinVectors(rawCells, this.header.delimiter);
    return cells.slice(width).every(isBlank) ? cells.slice(0, width) : cells;
  }
}

/** Reads a CSV file, gzipped or not, as loggers and spreadsheets save it. Memory use does not grow with the file. */
export async function readCsv(
  file: string,
  bytes: Bytes,
  columns: CsvColumns,
  createHandler: RowHandlerFactory,
  context: ReadContext = { blankLines: new BlankLineLimit() },
): Promise<void> {
  let text = '';
  let body: CsvBodyParser | undefined;
  let isCut = false;
  const firstLines = (): string[] => text.split('\n', MAX_LINES_BEFORE_HEADER + 2);
  const startBody = (): CsvBodyParser => {
    const lines = firstLines().slice(0, MAX_LINES_BEFORE_HEADER + 1);
    const header = findHeader(file, lines, columns);
    // The lines above the header never reach the parser, since a title may hold a stray quote.
    const titleLength = lines.slice(0, header.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
    text = text.slice(titleLength);
    return new CsvBodyParser(file, header, columns.required, createHandler, context);
  };
  try {
    for await (const piece of streamText(file, bytes)) {
      text += piece;
      if (!body && (text.length > MAX_ROW_LENGTH || firstLines().length > MAX_LINES_BEFORE_HEADER + 1))
        body = startBody();
      if (body) text = body.feed(text);
    }
  } catch (error) {
    if (!(error instanceof CutShortError && context.setAside)) throw error;
    if (!body && !text.includes('\n')) throw new MissingColumnsError(error.message, []);
    isCut = true;
  }
  body ??= startBody();
  body.finish(text, isCut);
}
