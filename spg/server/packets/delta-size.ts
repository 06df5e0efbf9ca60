// Upper bounds on the bytes that the parts of a delta take, for filling a packet up to a budget.
import { countBelow } from '../../../netcode/binary-search.js';
import type { TablePart } from '../../game/interest.js';
import { rowOf } from '../../game/messages/frame.js';
import type { Operations, Table } from '../../game/messages/wire.generated.js';
import { hasSameNames, namesOf } from './delta.js';

/** The revision, and the counts of tables, of groups of operations and of lists of ids. */
export const DELTA_HEADER_BYTES = 10;
const CELL_BYTES = 4;
const COUNT_BYTES = 2;

function namesBytes(names: string[]): number {
  return names.reduce((sum, name) => sum + COUNT_BYTES + Buffer.byteLength(name), COUNT_BYTES);
}

/** What a table and each of its rows cost against one base. */
export class TableSize {
  /** The flags, names, count of ids and mask of columns, and the padding of each column's mask. */
  readonly headerBytes: number;
  private readonly base: TablePart | undefined;

  constructor(
    private readonly table: Table,
    base: TablePart | undefined,
  ) {
    const { length } = table.columns;
    this.base = base && hasSameNames(table, base.table) ? base : undefined;
    this.headerBytes =
      1 + (this.base ? 0 : namesBytes(namesOf(table))) + CELL_BYTES + Math.ceil(length / 8) + length;
  }

  /** The id, a bit in each column's mask, and the cells that have changed. */
  rowBytes(row: number): number {
    const { ids, columns } = this.table;
    const baseRow = this.baseRowOf(ids[row]!);
    let cells = 1;
    for (let at = 0; at < columns.length; at++) {
      const before = baseRow < 0 ? 0 : this.base!.table.columns[at]!.values[baseRow];
      if (!Object.is(columns[at]!.values[row], before)) cells++;
    }
    return CELL_BYTES * cells + columns.length / 8;
  }

  private baseRowOf(id: number): number {
    if (!this.base) return -1;
    const { table, rows } = this.base;
    const row = rowOf(table.ids, id);
    return rows[countBelow(rows, row)] === row ? row : -1;
  }
}

export function groupHeaderBytes({ methodName, params }: Operations): number {
  return namesBytes([methodName, ...params.map(({ name }) => name)]) + CELL_BYTES;
}

export function operationBytes({ params }: Operations): number {
  return CELL_BYTES * (2 + params.length);
}
