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

/** How many rows the last one is compared with, to tell whether it is whole. */
const RECENT_ROWS = 32;
const CSV_ENDING = /\.[ct]sv(\.gz)?$/i;

export function isCsvFile(path: string): boolean {
  return CSV_ENDING.test(path);
}

/** Called once the header is known. It gives the function to call whenever `row` holds the next row. */
export type RowHandlerFactory = (row: CsvRow) => () => void;

function isBlank(cell: string): boolean {
  return cell.trim() === '';
}

function lineEndsIn(cells: string[]): number {
  return cells.reduce((sum, cell) => sum + (cell.includes('\n') ? cell.split('\n').length - 1 : 0), 0);
}

/** A file from its header on. It counts lines, which the parser does not. */
class CsvBody {
  private readonly parser: Papa.Parser;
  private line: number;
  private table: { row: CsvRow; names: string[]; neededCells: number; take: () => void } | undefined;
  private readonly broken: BrokenLineLimit;
  private isUnderHeader = true;
  /** A ring of the latest rows. */
  private readonly recent: string[][] = [];
  private rows = 0;

  constructor(
    private readonly file: string,
    private readonly header: CsvHeader,
    private readonly required: string[],
    private readonly start: RowHandlerFactory,
    private readonly context: ReadContext,
  ) {
    this.parser = new Papa.Parser({ delimiter: header.delimiter, newline: '\n' });
    this.line = header.line;
    this.broken = new BrokenLineLimit(file, context.setAside);
  }

  /** Takes the rows that are complete, and gives back the rest of the text. */
  feed(text: string): string {
    const lines = text.slice(0, text.lastIndexOf('\n') + 1);
    const { data, errors, meta } = this.parser.parse(lines, 0, true) as Papa.ParseResult<string[]>;
    const hasQuotes = lines.includes('"');
    const [firstLine, misquoted] = [this.line, new Set(errors.map(({ row }) => row))];
    for (let at = 0; at < data.length; at++) {
      const inner = hasQuotes ? lineEndsIn(data[at]!) : 0;
      // The parser went on to a later row's quote, and would have us lose the rows between.
      if (misquoted.has(at) && (inner > 0 || (this.canSkip && hasCutVector(data[at]!)))) {
        if (!this.canSkip) this.refuse(true);
        this.broken.add(this.line++, this.rows, 'opens a quote that is never closed. Mend it.');
        return this.feed(
          text
            .split('\n')
            .slice(this.line - firstLine)
            .join('\n'),
        );
      }
      this.take(data[at]!);
      this.line += 1 + inner;
    }
    const rest = text.slice(meta.cursor);
    if (rest.length > MAX_ROW_LENGTH) this.refuse(rest.includes('\n'));
    return rest;
  }

  /** `isCut` is for a file that is known to end too soon. */
  finish(text: string, isCut: boolean): void {
    const rest = this.feed(text);
    const { setAside } = this.context;
    if (setAside && (isCut || this.isCutLine(rest)))
      setAside.add('cutLine', `${this.file}: line ${this.line}`);
    else if (rest !== '' && this.feed(`${rest}\n`) !== '') this.refuse(true);
    this.table?.row.checkDecimalMarks();
  }

  /** Whether a last line that has no line end was still being written. Many programs leave the end off a whole one. */
  private isCutLine(text: string): boolean {
    if (!this.table || isBlank(text) || text.includes('\n')) return false;
    const [cells] = (this.parser.parse(`${text}\n`, 0, true) as Papa.ParseResult<string[]>).data;
    if (!cells) return true;
    if (cells.every(isBlank)) return false;
    return looksCut(joinVectors(cells, this.header.delimiter), this.recent, this.table.names.length);
  }

  /** A row that does not fit is taken for an accident once the file has shown that its rows usually do. */
  private get canSkip(): boolean {
    return this.context.setAside !== undefined && this.rows >= MIN_ROWS_FOR_PATTERN;
  }

  private refuse(isOpenQuote: boolean): never {
    const problem = isOpenQuote
      ? 'opens a quote that is never closed'
      : `is over ${MAX_ROW_LENGTH} characters long`;
    throw new InputError(`${this.file}: the row after line ${this.line - 1} ${problem}. Mend it.`);
  }

  private take(given: string[]): void {
    if (!this.table) {
      const row = new CsvRow(this.file, this.header, given);
      const required = new Set(this.required.map(columnKey));
      const neededCells = given.findLastIndex((name) => required.has(columnKey(name))) + 1;
      this.table = { row, names: given, neededCells, take: this.start(row) };
      return;
    }
    const { row, names, neededCells, take } = this.table;
    const { blankLines, setAside } = this.context;
    // The header comes again where files were joined.
    const isHeader = given[0] === names[0] && given.every((cell, at) => cell === names[at]);
    const isRemark = !isHeader && setAside !== undefined && isComment(given);
    if (isRemark) setAside.add('comment', `${this.file}: line ${this.line}`);
    if (isHeader || isRemark || given.every(isBlank)) {
      this.isUnderHeader ||= isHeader;
      blankLines.add(
        this.file,
        this.line,
        given.reduce((sum, cell) => sum + cell.length + 1, 0),
      );
      return;
    }
    const cells = given.length > names.length ? this.fitted(given, names.length) : given;
    const problem = this.problemOf(given, cells, names, neededCells);
    if (problem) {
      this.broken.add(this.line, this.rows, problem);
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
    take();
  }

  /** Why a line is no whole row. Early in a file, a short row is left to its reader, which names the column. */
  private problemOf(
    given: string[],
    cells: string[],
    names: string[],
    neededCells: number,
  ): string | undefined {
    if (endsInHeader(given, names)) return 'runs into the header. Mend it.';
    if (cells.length > names.length) {
      const remedy = `Put quotes around any cell that holds ${JSON.stringify(this.header.delimiter)}.`;
      const problem = `has ${cells.length} cells for ${names.length} columns. ${remedy}`;
      if (this.canSkip) return problem;
      throw new InputError(`${this.file}: line ${this.line}: ${problem}`);
    }
    const isMessage = this.context.setAside !== undefined && cells.length === 1 && /\p{L} /u.test(cells[0]!);
    const isShort = this.canSkip && cells.length < Math.max(neededCells, 2);
    return names.length > 1 && (isMessage || isShort)
      ? `the row ends before column "${names[cells.length]}". Complete or remove it.`
      : undefined;
  }

  private fitted(given: string[], width: number): string[] {
    const cells = joinVectors(given, this.header.delimiter);
    return cells.slice(width).every(isBlank) ? cells.slice(0, width) : cells;
  }
}

/** Reads a CSV file, packed or not, as people and spreadsheets save it. Little more than a row is held at a time. */
export async function readCsv(
  file: string,
  bytes: Bytes,
  columns: CsvColumns,
  start: RowHandlerFactory,
  context: ReadContext = { blankLines: new BlankLineLimit() },
): Promise<void> {
  let text = '';
  let body: CsvBody | undefined;
  let isCut = false;
  const firstLines = (): string[] => text.split('\n', MAX_LINES_BEFORE_HEADER + 2);
  const begin = (): CsvBody => {
    const lines = firstLines().slice(0, MAX_LINES_BEFORE_HEADER + 1);
    const header = findHeader(file, lines, columns);
    // The lines above the header never reach the parser, since a title may hold a stray quote.
    text = text.slice(lines.slice(0, header.line - 1).reduce((sum, line) => sum + line.length + 1, 0));
    return new CsvBody(file, header, columns.required, start, context);
  };
  try {
    for await (const piece of streamText(file, bytes)) {
      text += piece;
      if (!body && (text.length > MAX_ROW_LENGTH || firstLines().length > MAX_LINES_BEFORE_HEADER + 1))
        body = begin();
      if (body) text = body.feed(text);
    }
  } catch (error) {
    if (!(error instanceof CutShortError && context.setAside)) throw error;
    if (!body && !text.includes('\n')) throw new MissingColumnsError(error.message, []);
    isCut = true;
  }
  (body ??= begin()).finish(text, isCut);
}
