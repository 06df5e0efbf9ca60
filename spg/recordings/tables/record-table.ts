import { InputError } from '../../../aif/sdk/index.js';
import { columnKey } from '../../game/column-names.js';
import { type CsvColumns, describeMissing, MissingColumnsError } from '../csv/csv-header.js';
import { CsvRow } from '../csv/csv-row.js';
import type { RowHandlerFactory } from '../csv/read-csv.js';

/** The columns are those of this many rows, and a key that first comes later is added then. */
const FIRST_ROWS = 1000;
const MAX_KEYS = 10_000;
const MAX_DEPTH = 16;
/** A record may be a whole tick, with its players under such a key. */
const PLAYERS =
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

/** A list of players, or an object that has one under each id. */
function playersIn(value: unknown): Fields[] | undefined {
  if (Array.isArray(value)) return value.every(isRecord) ? value : undefined;
  if (!isRecord(value) || !Object.values(value).every(isRecord)) return undefined;
  return Object.entries(value).map(([player, fields]) => ({ player, ...(fields as Fields) }));
}

/** Adds each value under its keys, joined by dots. Gives the players that the record lists, if it does. */
function flatten(fields: Fields, cells: Cells, prefix = '', depth = 0): Fields[] | undefined {
  let players: Fields[] | undefined;
  for (const key in fields) {
    const value = fields[key];
    const listed = typeof value === 'object' && !players && PLAYERS.test(key) ? playersIn(value) : undefined;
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
  private readonly places = new Map<string, number>();
  private readonly first: { line: number; cells: Cells }[] = [];
  private take: (() => void) | undefined;

  constructor(
    file: string,
    records: 'line' | 'row',
    private readonly columns: CsvColumns,
    private readonly start: RowHandlerFactory,
  ) {
    this.row = new CsvRow(file, { line: 1, delimiter: ',', records }, []);
  }

  /** Gives the number of rows that the record holds. */
  add(record: Fields, line: number): number {
    const rows = rowsOf(record);
    for (const cells of rows) {
      if (this.take) this.hand(cells, line);
      else if (this.first.push({ line, cells }) === FIRST_ROWS) this.begin(false);
    }
    return rows.length;
  }

  finish(): void {
    if (!this.take) this.begin(true);
    const fault = describeMissing(this.row.file, [...this.places.keys()], this.columns);
    if (fault) throw new InputError(fault);
  }

  private begin(isWhole: boolean): void {
    const { row, columns } = this;
    for (const { cells } of this.first) for (const name of cells.keys()) this.placeOf(name);
    const keys = new Set(row.names.map(columnKey));
    // A key that is written only now and then may yet come.
    const mayCome =
      !isWhole &&
      columns.required.filter((name) => keys.has(columnKey(name))).length > columns.required.length / 2;
    const fault = mayCome ? undefined : describeMissing(row.file, row.names, columns);
    if (fault) throw new MissingColumnsError(fault, row.names);
    for (const name of [...columns.required, ...(columns.optional ?? [])]) row.ensureColumn(name);
    this.take = this.start(row);
    for (const { line, cells } of this.first.splice(0)) this.hand(cells, line);
  }

  private placeOf(name: string): number {
    const known = this.places.get(name);
    if (known !== undefined) return known;
    if (this.places.size === MAX_KEYS)
      throw new InputError(
        `${this.row.file}: has over ${MAX_KEYS} different keys. Write ids as values, not as keys.`,
      );
    const { index: place } = this.row.ensureColumn(name);
    this.places.set(name, place);
    return place;
  }

  private hand(cells: Cells, line: number): void {
    const { row } = this;
    row.cells = [];
    row.line = line;
    for (const [name, cell] of cells) row.cells[this.placeOf(name)] = cell;
    this.take!();
  }
}
