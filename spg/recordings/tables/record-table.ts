import { InputError } from '../../../aif/sdk/index.js';
import { columnKey } from '../../game/column-names.js';
import { type CsvColumns, describeMissing, MissingColumnsError } from '../csv/csv-header.js';
import { CsvRow } from '../csv/csv-row.js';
import type { RowHandlerFactory } from '../csv/read-csv.js';

/** The header is taken from this many rows. A key that first appears later is added as a column then. */
const HEADER_ROWS = 1000;
const MAX_KEYS = 10_000;
const MAX_DEPTH = 16;
/** A record may be a whole tick, with its players under such a key. */
const PLAYER_LIST_KEY =
  /^(players|peers|clients|users|entities|actors|agents|characters|pawns|units|cars|karts|vehicles|participants)$/i;

type Fields = Record<string, unknown>;
type Cells = Map<string, string>;

export function isRecord(value: unknown): value is Fields {
  return (
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    !(value instanceof Date) &&
    !ArrayBuffer.isView(value)
  );
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean')
    return String(value);
  if (value instanceof Date) return value.toJSON() ?? '';
  if (!Array.isArray(value)) return '';
  return `[${value.map((item) => (typeof item === 'object' ? '' : textOf(item))).join(', ')}]`;
}

/** The players in a list, or in an object that has one under each id. */
function playersIn(value: unknown): Fields[] | undefined {
  if (Array.isArray(value)) return value.every(isRecord) ? value : undefined;
  if (!isRecord(value) || !Object.values(value).every(isRecord)) return undefined;
  return Object.entries(value).map(([player, fields]) => ({ player, ...(fields as Fields) }));
}

/** Flattens nested fields into cells whose names are joined by dots. Returns the players, if the record lists any. */
function flatten(fields: Fields, cells: Cells, prefix = '', depth = 0): Fields[] | undefined {
  let players: Fields[] | undefined;
  for (const key in fields) {
    const value = fields[key];
    const listed =
      typeof value === 'object' && !players && PLAYER_LIST_KEY.test(key) ? playersIn(value) : undefined;
    if (listed) players = listed;
    else if (!isRecord(value)) cells.set(prefix + key, textOf(value));
    else if (depth < MAX_DEPTH) players = flatten(value, cells, `${prefix}${key}.`, depth + 1) ?? players;
  }
  return players;
}

function rowsOf(record: Fields): Cells[] {
  const shared: Cells = new Map();
  const players = flatten(record, shared);
  if (!players) return [shared];
  return players.map((player) => {
    const cells = new Map(shared);
    flatten(player, cells);
    return cells;
  });
}

/** Turns nested records, as JSON Lines and Parquet have them, into the rows of a table. */
export class RecordTable {
  private readonly row: CsvRow;
  private readonly indexes = new Map<string, number>();
  private readonly buffered: { line: number; cells: Cells }[] = [];
  private handleRow: (() => void) | undefined;

  constructor(
    file: string,
    records: 'line' | 'row',
    private readonly columns: CsvColumns,
    private readonly createHandler: RowHandlerFactory,
  ) {
    this.row = new CsvRow(file, { line: 1, delimiter: ',', records }, []);
  }

  /** Returns the number of rows that the record holds. */
  add(record: Fields, line: number): number {
    const rows = rowsOf(record);
    for (const cells of rows) {
      if (this.handleRow) {
        this.emit(cells, line);
        continue;
      }
      this.buffered.push({ line, cells });
      if (this.buffered.length === HEADER_ROWS) this.startRows({ isEndOfFile: false });
    }
    return rows.length;
  }

  finish(): void {
    if (!this.handleRow) this.startRows({ isEndOfFile: true });
    const message = describeMissing(this.row.file, [...this.indexes.keys()], this.columns);
    if (message) throw new InputError(message);
  }

  /** Takes the header from the buffered rows, checks it, and emits them. */
  private startRows({ isEndOfFile }: { isEndOfFile: boolean }): void {
    const { row, columns } = this;
    for (const { cells } of this.buffered) for (const name of cells.keys()) this.indexOf(name);
    const keys = new Set(row.names.map(columnKey));
    // A key that is written only now and then may still appear after the buffered rows.
    const requiredFound = columns.required.filter((name) => keys.has(columnKey(name))).length;
    const mayComeLater = !isEndOfFile && requiredFound > columns.required.length / 2;
    const message = mayComeLater ? undefined : describeMissing(row.file, row.names, columns);
    if (message) throw new MissingColumnsError(message, row.names);
    for (const name of [...columns.required, ...(columns.optional ?? [])]) row.ensureColumn(name);
    this.handleRow = this.createHandler(row);
    for (const { line, cells } of this.buffered.splice(0)) this.emit(cells, line);
  }

  private indexOf(name: string): number {
    const known = this.indexes.get(name);
    if (known !== undefined) return known;
    if (this.indexes.size === MAX_KEYS)
      throw new InputError(
        `${this.row.file}: has over ${MAX_KEYS} different keys. Write ids as values, not as keys.`,
      );
    const { index } = this.row.ensureColumn(name);
    this.indexes.set(name, index);
    return index;
  }

  private emit(cells: Cells, line: number): void {
    const { row } = this;
    row.cells = [];
    row.line = line;
    for (const [name, cell] of cells) row.cells[this.indexOf(name)] = cell;
    this.handleRow!();
  }
}
