import type { Graph } from './graph.js';
import type { Tensor } from './tensor.js';

/**
 * A window of rows in a graph. A value for each player has the shape [1, 1, players], and a table, which has one for
 * each row too, has the shape [1, rows, players]. The first axis is that of the lanes in vectorise.ts.
 */
export class WindowTensor {
  /** The table of the rows' own indexes. */
  readonly rowIndexes: Tensor;

  /** `cells` has the shape [1 + columns, rows, players], with the rows' ages first. */
  constructor(
    private readonly graph: Graph,
    readonly cells: Tensor,
    readonly length: number,
  ) {
    const indexes = graph.floats([...Array(length).keys()], [1, length, 1]);
    this.rowIndexes = graph.lane(cells.slice(0, 1).zeros().add(indexes), 0);
  }

  column(column: number | 'ticksBack'): Tensor {
    return this.graph.lane(this.cells, column === 'ticksBack' ? 0 : 1 + column);
  }

  /** The index with which `lookUp` finds a row. It is the window's length if there is no such row. */
  indexOf(row: Tensor): Tensor {
    return row.isIndexBelow(this.length).select(row, this.length);
  }

  /** A table's entries at the results of `indexOf`, in their shape. */
  lookUp(table: Tensor, index: Tensor, outside: number): Tensor {
    return this.graph.node('GatherElements', [this.padded(table, outside), index.cast('int')], { axis: 1 });
  }

  /** A table's entries in these rows. */
  rowsOf(table: Tensor, rows: number[], outside: number): Tensor {
    const indexes = rows.map((row) => (row >= 0 && row < this.length ? row : this.length));
    return (indexes.includes(this.length) ? this.padded(table, outside) : table).gather(indexes, 1);
  }

  /** A table in which each row has the entries of the one that is `offset` rows older. */
  shifted(table: Tensor, offset: number, outside: number): Tensor {
    const rows = Array.from({ length: this.length }, (_, row) => row + offset);
    return offset === 0 ? table : this.rowsOf(table, rows, outside);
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
      least = least.apply('Min', [least.gather(rows, 1)]);
    }
    return least;
  }

  /** Adds one row past the end, which every index outside the window selects. */
  private padded(table: Tensor, outside: number): Tensor {
    const { graph } = this;
    return graph.node('Pad', [
      table.cast('float'),
      graph.integers([0, 0, 0, 0, 1, 0]),
      graph.floats(outside),
    ]);
  }
}
