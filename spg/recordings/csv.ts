import { gunzipSync } from 'node:zlib';
import { CsvError, parse } from 'csv-parse/sync';
import { decodeText, InputError, suggest } from '../../aif/sdk/index.js';

/** For one file, unpacked. It is about the longest string that Node can hold. */
export const MAX_CSV_BYTES = 500 * 1024 * 1024;
const MAX_ROW_BYTES = 1024 * 1024;
const MAX_LINES_BEFORE_HEADER = 20;
const DELIMITERS = [',', ';', '\t', '|'];
const LINE_ENDS = ['\r\n', '\n', '\r'];

export function isCsvFile(path: string): boolean {
  return /\.[ct]sv(\.gz)?$/i.test(path);
}

function normalise(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}

function unpack(file: string, bytes: Uint8Array): string {
  const tooLarge = `${file}: holds over ${MAX_CSV_BYTES} bytes. Split it into several files.`;
  if (bytes.length > MAX_CSV_BYTES) throw new InputError(tooLarge);
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return decodeText(bytes);
  try {
    return decodeText(gunzipSync(bytes, { maxOutputLength: MAX_CSV_BYTES }));
  } catch (error) {
    const damaged = `${file}: cannot be unpacked (${(error as Error).message}). Copy or export it again.`;
    throw new InputError((error as Error).name === 'RangeError' ? tooLarge : damaged, { cause: error });
  }
}

interface Header {
  line: number;
  delimiter: string;
  names: string[];
}

/** The first line that has the required columns, whatever comes above it and whatever separates them. */
function findHeader(file: string, text: string, required: string[]): Header {
  let best: Header & { missing: string[] } = { line: 1, delimiter: ',', names: [], missing: required };
  const lines = text.slice(0, MAX_ROW_BYTES).split(/\r\n|\n|\r/, MAX_LINES_BEFORE_HEADER + 1);
  for (const [at, line] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const names = line.split(delimiter).map((cell) => normalise(cell.trim().replace(/^"(.*)"$/, '$1')));
      const missing = required.filter((name) => !names.includes(normalise(name)));
      if (missing.length < best.missing.length) best = { line: at + 1, delimiter, names, missing };
    }
  }
  const [missing] = best.missing;
  if (missing === undefined) return best;
  if (best.names.length === 0)
    throw new InputError(`${file}: has no header. Start it with: ${required.join(',')}`);
  const others = best.names.filter((name) => name !== '' && !required.map(normalise).includes(name));
  const hint =
    others.length > 0 ? suggest(missing, others).replace('Choose from', 'The others are') : 'Add it.';
  throw new InputError(`${file}: line ${best.line}: there is no column "${missing}". ${hint}`);
}

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const TRUTH_VALUES: Record<string, number> = { true: 1, yes: 1, false: 0, no: 0 };

/** The cells of one row, by column name. A bad one is named by file, line and column. */
export class CsvRow {
  cells: string[] = [];
  line = 0;

  constructor(
    private readonly file: string,
    private readonly places: Map<string, number>,
    private readonly hasDecimalCommas: boolean,
  ) {}

  /** Empty for an optional column that the file does not have. */
  text(column: string): string {
    const place = this.places.get(column);
    if (place === undefined) return '';
    return (
      this.cells[place]?.trim() ?? this.fail(column, 'the row ends before this column. Complete or remove it')
    );
  }

  /** Undefined for an empty cell. */
  number(column: string): number | undefined {
    const text = this.text(column);
    if (text === '') return undefined;
    const plain = DECIMAL.test(text)
      ? text
      : text.replace('\u2212', '-').replace(',', this.hasDecimalCommas ? '.' : ',');
    const value = DECIMAL.test(plain) ? Number(plain) : TRUTH_VALUES[text.toLowerCase()];
    if (Number.isFinite(value)) return value;
    return this.fail(
      column,
      `"${text.slice(0, 40)}" is not a number. Write it like 1234.5, or leave the cell empty`,
    );
  }

  requiredNumber(column: string): number {
    return this.number(column) ?? this.fail(column, 'the cell is empty. Fill it in, or remove the row');
  }

  fail(column: string, problem: string): never {
    throw new InputError(`${this.file}: line ${this.line}, column "${column}": ${problem}.`);
  }
}

export interface CsvColumns {
  required: string[];
  optional?: string[];
}

/**
 * Calls `take` with each row of a CSV file, packed or not, as people and spreadsheets save it.
 * The row object is used again for the next one.
 */
export function readCsv(
  file: string,
  bytes: Uint8Array,
  columns: CsvColumns,
  take: (row: CsvRow) => void,
): void {
  const text = unpack(file, bytes);
  const { line: headerLine, delimiter } = findHeader(file, text, columns.required);
  let header: string[] | undefined;
  let row = new CsvRow(file, new Map(), false);

  const readHeader = (cells: string[]): void => {
    const names = cells.map(normalise);
    const wanted = [...columns.required, ...(columns.optional ?? [])].filter((name) =>
      names.includes(normalise(name)),
    );
    const repeated = wanted.find(
      (name) => names.indexOf(normalise(name)) !== names.lastIndexOf(normalise(name)),
    );
    if (repeated)
      throw new InputError(`${file}: line ${headerLine}: two columns are called "${repeated}". Rename one.`);
    row = new CsvRow(
      file,
      new Map(wanted.map((name) => [name, names.indexOf(normalise(name))])),
      delimiter !== ',',
    );
    header = cells;
  };

  const readRow = (cells: string[], line: number, names: string[]): void => {
    // An empty row, or the header again where files were joined.
    if (cells.every((cell) => cell.trim() === '') || cells.every((cell, at) => cell === names[at])) return;
    if (cells.length > names.length && cells.slice(names.length).some((cell) => cell.trim() !== '')) {
      const remedy = `Put quotes around any cell that holds "${delimiter}".`;
      throw new InputError(
        `${file}: line ${line}: has ${cells.length} cells for ${names.length} columns. ${remedy}`,
      );
    }
    row.cells = cells;
    row.line = line;
    take(row);
  };

  // The lines above the header are cut off here, since a title may hold a stray quote.
  const body = text.replace(new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\n|\\r)){${headerLine - 1}}`), '');
  try {
    parse(body, {
      delimiter,
      record_delimiter: LINE_ENDS,
      relax_column_count: true,
      relax_quotes: true,
      max_record_size: MAX_ROW_BYTES,
      on_record(cells: string[], { lines }) {
        if (header) readRow(cells, lines + headerLine - 1, header);
        else readHeader(cells);
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const problem =
      error.code === 'CSV_MAX_RECORD_SIZE'
        ? `is over ${MAX_ROW_BYTES} bytes long`
        : 'opens a quote that is never closed';
    throw new InputError(`${file}: the row after line ${row.line || headerLine} ${problem}. Mend it.`, {
      cause: error,
    });
  }
}
