// Reads a chunk-change file, which a run can replay in place of a game.
import { InputError, type Resource } from '../../../aif/sdk/index.js';
import type { CsvColumn, CsvRow } from '../../recordings/csv/csv-row.js';
import { readCsv } from '../../recordings/csv/read-csv.js';
import type { GridPosition } from './quadtree.js';

const LIMITS = { rows: 5_000_000, chunks: 100_000, ticks: 2_000_000, coordinate: 2 ** 31 };

const COLUMNS = {
  required: ['tick', 'chunk_x', 'chunk_z'],
  otherNames: new Map([
    ['tick', /^(time|frame|step)/],
    ['chunk_x', /^(c|chunk)?x$/],
    ['chunk_z', /^(c|chunk_?)?[yz]$/],
  ]),
};

/** A file's rows in order of tick, with ticks counted from its first. */
export interface ChunkChanges {
  positions: GridPosition[];
  ticks: Uint32Array;
  /** For each row, the index of its chunk in `positions`. */
  rows: Uint32Array;
}

function wholeNumber(row: CsvRow, column: CsvColumn, min: number, max: number): number {
  const value = row.tryNumber(column) ?? NaN;
  const text = row.cell(column).trim();
  if (text === '') row.fail(column, 'the cell is empty. Fill it in, or remove the row');
  // Both "1,000" and "yes" would be read as 1.
  if (!Number.isInteger(value) || /[.,]\d{3}$|\D$/.test(text))
    row.fail(column, `${row.quote(column)} is not a plain whole number. Write it like 1234`);
  if (value < min || value > max) row.fail(column, `${value} is out of range. Give ${min} to ${max}`);
  return value;
}

/** Reads `tick,chunk_x,chunk_z`, in any order of rows. */
export async function readChanges(source: Resource): Promise<ChunkChanges> {
  if (source.isFolder)
    throw new InputError(`${source.name}: is a folder. Give one file with rows of tick,chunk_x,chunk_z.`);
  const positions: GridPosition[] = [];
  const known = new Map<string, number>();
  const ticks: number[] = [];
  const rows: number[] = [];
  let first = Infinity;
  let last = -Infinity;
  await readCsv(source.describe(), [await source.read()], COLUMNS, (row) => {
    const tickColumn = row.column('tick');
    const xColumn = row.column('chunk_x');
    const zColumn = row.column('chunk_z');
    const coordinate = (column: CsvColumn): number =>
      wholeNumber(row, column, -LIMITS.coordinate, LIMITS.coordinate - 1);
    return () => {
      const tick = wholeNumber(row, tickColumn, 0, Number.MAX_SAFE_INTEGER);
      const x = coordinate(xColumn);
      const z = coordinate(zColumn);
      first = Math.min(first, tick);
      last = Math.max(last, tick);
      if (last - first >= LIMITS.ticks)
        row.fail(
          tickColumn,
          `ticks ${first} to ${last} span over ${LIMITS.ticks}. Split the file, or correct the tick`,
        );
      if (ticks.push(tick) > LIMITS.rows)
        row.fail(tickColumn, `there are over ${LIMITS.rows} rows. Split the file`);
      const key = `${x},${z}`;
      if (!known.has(key)) known.set(key, positions.push({ x, z }) - 1);
      if (positions.length > LIMITS.chunks)
        row.fail(xColumn, `there are over ${LIMITS.chunks} different chunks. Give a part of the world`);
      rows.push(known.get(key)!);
    };
  });
  if (rows.length === 0)
    throw new InputError(`${source.name}: holds no changes. Give rows of tick,chunk_x,chunk_z.`);
  const order = Uint32Array.from(ticks.keys()).sort((a, b) => ticks[a]! - ticks[b]!);
  return { positions, ticks: order.map((at) => ticks[at]! - first), rows: order.map((at) => rows[at]!) };
}
