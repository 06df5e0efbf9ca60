import Papa from 'papaparse';
import { InputError } from '../../aif/sdk/index.js';
import { type CsvColumns, findHeader, type Header, MAX_LINES_BEFORE_HEADER } from './csv-header.js';
import { CsvRow } from './csv-row.js';
import { type Bytes, streamText } from './text.js';

const MAX_ROW_LENGTH = 1024 * 1024;
const CSV_ENDING = /\.[ct]sv(\.gz)?$/i;

export function isCsvFile(path: string): boolean {
  return CSV_ENDING.test(path);
}

export function withoutCsvEnding(path: string): string {
  return path.replace(CSV_ENDING, '');
}

/** Called once the header is known. It gives the function to call whenever `row` holds the next row. */
export type RowReader = (row: CsvRow) => () => void;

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
  private reading: { row: CsvRow; names: string[]; take: () => void } | undefined;

  constructor(
    private readonly file: string,
    private readonly header: Header,
    private readonly start: RowReader,
  ) {
    this.parser = new Papa.Parser({ delimiter: header.delimiter, newline: '\n' });
    this.line = header.line;
  }

  /** Takes the rows that are complete, and gives back the rest of the text. */
  feed(text: string): string {
    const lines = text.slice(0, text.lastIndexOf('\n') + 1);
    const { data, errors, meta } = this.parser.parse(lines, 0, true) as Papa.ParseResult<string[]>;
    const hasQuotes = lines.includes('"');
    for (let at = 0; at < data.length; at++) {
      const inner = hasQuotes ? lineEndsIn(data[at]!) : 0;
      // The parser went on to a later row's quote, and would have us lose the rows between.
      if (inner > 0 && errors.some(({ row }) => row === at)) this.refuse(true);
      this.take(data[at]!);
      this.line += 1 + inner;
    }
    const rest = text.slice(meta.cursor);
    if (rest.length > MAX_ROW_LENGTH) this.refuse(rest.includes('\n'));
    return rest;
  }

  finish(text: string): void {
    if (this.feed(`${text}\n`) !== '') this.refuse(true);
    this.reading?.row.checkDecimalMarks();
  }

  private refuse(isOpenQuote: boolean): never {
    const problem = isOpenQuote
      ? 'opens a quote that is never closed'
      : `is over ${MAX_ROW_LENGTH} characters long`;
    throw new InputError(`${this.file}: the row after line ${this.line - 1} ${problem}. Mend it.`);
  }

  private take(cells: string[]): void {
    if (!this.reading) {
      const row = new CsvRow(this.file, this.header, cells);
      this.reading = { row, names: cells, take: this.start(row) };
      return;
    }
    const { row, names, take } = this.reading;
    if (cells.every(isBlank)) return;
    // The header again, where files were joined.
    if (cells[0] === names[0] && cells.every((cell, at) => cell === names[at])) return;
    if (cells.length > names.length && !cells.slice(names.length).every(isBlank)) {
      const remedy = `Put quotes around any cell that holds ${JSON.stringify(this.header.delimiter)}.`;
      throw new InputError(
        `${this.file}: line ${this.line}: has ${cells.length} cells for ${names.length} columns. ${remedy}`,
      );
    }
    row.cells = cells;
    row.line = this.line;
    take();
  }
}

/** Reads a CSV file, packed or not, as people and spreadsheets save it. Little more than a row is held at a time. */
export async function readCsv(
  file: string,
  bytes: Bytes,
  columns: CsvColumns,
  start: RowReader,
): Promise<void> {
  let text = '';
  let body: CsvBody | undefined;
  const firstLines = (): string[] => text.split('\n', MAX_LINES_BEFORE_HEADER + 2);
  const begin = (): CsvBody => {
    const lines = firstLines().slice(0, MAX_LINES_BEFORE_HEADER + 1);
    const header = findHeader(file, lines, columns);
    // The lines above the header never reach the parser, since a title may hold a stray quote.
    text = text.slice(lines.slice(0, header.line - 1).reduce((sum, line) => sum + line.length + 1, 0));
    return new CsvBody(file, header, start);
  };
  for await (const piece of streamText(file, bytes)) {
    text += piece;
    if (!body && (text.length > MAX_ROW_LENGTH || firstLines().length > MAX_LINES_BEFORE_HEADER + 1))
      body = begin();
    if (body) text = body.feed(text);
  }
  (body ?? begin()).finish(text);
}
