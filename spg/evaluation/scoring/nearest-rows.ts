import { KNearest } from '../../../netcode/k-nearest.js';

/** A counterfactual can collide with this many actors, and rows of each other table. The limit keeps its cost constant. */
export const NEIGHBOURS = 8;

/** The grid wraps round after this many cells, which is a power of two. */
const SIDE = 32;

function cellAt(cellX: number, cellY: number): number {
  return (cellY & (SIDE - 1)) * SIDE + (cellX & (SIDE - 1));
}

function isLowerRow(row: number, other: number): boolean {
  return row < other;
}

/** Finds a table's rows near a point, by a grid over the first two axes. With an infinite reach, that has one cell. */
export class NearestRows {
  /** The first row of each cell, and then the row after each row. A link holds a row plus 1, so 0 ends a list. */
  private readonly links: Int32Array;

  constructor(
    private readonly coordinates: Float32Array[],
    private readonly reach: number,
  ) {
    const [xs = new Float32Array(), ys] = coordinates;
    const links = new Int32Array(SIDE * SIDE + xs.length);
    for (let row = 0; row < xs.length; row++) {
      const cell = cellAt(this.cellOf(xs[row]!), ys ? this.cellOf(ys[row]!) : 0);
      links[SIDE * SIDE + row] = links[cell]!;
      links[cell] = row + 1;
    }
    this.links = links;
  }

  /** The nearest rows among those within reach. */
  find(point: number[]): number[] {
    const nearest = new KNearest(NEIGHBOURS, isLowerRow);
    const centreX = this.cellOf(point[0] ?? 0);
    const centreY = this.cellOf(point[1] ?? 0);
    for (let y = -1; y <= 1; y++)
      for (let x = -1; x <= 1; x++) this.offerCell(cellAt(centreX + x, centreY + y), point, nearest);
    return nearest.items;
  }

  private offerCell(cell: number, point: number[], nearest: KNearest<number>): void {
    const { links, coordinates, reach } = this;
    for (let row = links[cell]! - 1; row >= 0; row = links[SIDE * SIDE + row]! - 1) {
      let squared = 0;
      for (let axis = 0; axis < point.length; axis++) {
        const offset = coordinates[axis]![row]! - point[axis]!;
        squared += offset * offset;
      }
      if (squared > reach * reach || squared > nearest.maxDistance) continue;
      nearest.offer(row, squared);
    }
  }

  private cellOf(coordinate: number): number {
    return Math.floor(coordinate / this.reach) | 0;
  }
}
