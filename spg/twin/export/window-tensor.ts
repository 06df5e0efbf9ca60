import type { Graph } from './graph.js';
import type { Tensor } from './tensor.js';

/**
 * A window of rows in a graph. A value for each player has the shape [1, players], and a table, which has one for each
 * row too, has the shape [rows, players].
 */
export class WindowTensor {
  /** The table of the rows' own indexes. */
  readonly rowIndexes: Tensor;
  /** [1 + columns, rows, players] */
  private readonly cells: Tensor;
  private readonly origins = new Map<number, Tensor>();

  /** `input` has the signature's shape: [players, rows, 1 + columns]. */
  constructor(
    private readonly graph: Graph,
    input: Tensor,
    readonly length: number,
  ) {
    this.cells = input.transpose([2, 1, 0]);
    const indexes = graph.floats([...Array(length).keys()], [length, 1]);
    this.rowIndexes = this.column('ticksBack').zeros().add(indexes);
  }

  /** Makes `column` give a position relative to a value for each player. */
  measureFrom(column: number, origin: Tensor): void {
    this.origins.set(column, origin);
  }

  column(column: number | 'ticksBack'): Tensor {
    if (column === 'ticksBack') return this.cells.gather(0);
    return this.cells.gather(1 + column).sub(this.origins.get(column) ?? 0);
  }

  /** A table's entries at `row`, in the shape of `row`, and `outside` where the window has no such row. */
  lookUp(table: Tensor, row: Tensor, outside: number): Tensor {
    const index = row.isIndexBelow(this.length).select(row, this.length).cast('int');
    return this.graph.node('GatherElements', [this.padded(table, outside), index], { axis: 0 });
  }

  /** A table in which each row has the entries of the one that is `offset` rows older. */
  shifted(table: Tensor, offset: number, outside: number): Tensor {
    if (offset === 0) return table;
    const rows = Array.from({ length: this.length }, (_, row) => this.indexOf(row + offset));
    return this.padded(table, outside).gather(rows);
  }

  row(table: Tensor, row: number, outside: number): Tensor {
    const index = this.indexOf(row);
    return (index < this.length ? table : this.padded(table, outside)).gather([index]);
  }

  /**
   * For each row, a table's least entry from that row on, in the direction of `step`. The table must hold no NaN. Each
   * pass doubles the number of rows that are covered.
   */
  runningMinimum(table: Tensor, step: 1 | -1): Tensor {
    let least = table;
    for (let span = 1; span < this.length; span *= 2) {
      const rows = Array.from({ length: this.length }, (_, row) =>
        Math.max(0, Math.min(this.length - 1, row + step * span)),
      );
      least = least.apply('Min', [least.gather(rows)]);
    }
    return least;
  }

  private indexOf(row: number): number {
    return row >= 0 && row < this.length ? row : this.length;
  }

  /** Adds one row past the end, which every index outside the window selects. */
  private padded(table: Tensor, outside: number): Tensor {
    const { graph } = this;
    return graph.node('Pad', [table.cast('float'), graph.integers([0, 0, 1, 0]), graph.floats(outside)]);
  }
}
