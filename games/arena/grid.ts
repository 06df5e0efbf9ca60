/**
 * A spatial hash grid. It finds the actors near a point in constant time, so a tick's cost is linear in their number.
 * The rows of each bucket form a linked list, which ends at -1.
 */
export class Grid {
  /** Shifting a 32-bit hash by this gives a bucket. There are at least four buckets for each row. */
  private readonly shift: number;
  /** The first row of each bucket. */
  private readonly heads: Int32Array;
  /** For each row, the next row in its bucket. */
  private readonly next: Int32Array;
  /** The cell of each row, since several cells may share a bucket. */
  private readonly cells: Int32Array;

  /** Holds the rows for which `isIncluded` is not 0. `reach` is the farthest that will be searched. */
  constructor(
    private readonly x: Float32Array,
    private readonly y: Float32Array,
    isIncluded: Float32Array,
    private readonly reach: number,
  ) {
    this.shift = Math.clz32(4 * x.length + 1);
    this.heads = new Int32Array(1 << (32 - this.shift)).fill(-1);
    this.next = new Int32Array(x.length);
    this.cells = new Int32Array(x.length);
    for (let row = 0; row < x.length; row++) {
      if (isIncluded[row] === 0) continue;
      const cell = cellAt(Math.floor(x[row]! / reach), Math.floor(y[row]! / reach));
      this.cells[row] = cell;
      this.next[row] = this.heads[this.bucketOf(cell)]!;
      this.heads[this.bucketOf(cell)] = row;
    }
  }

  /** Calls `visit` with each row within reach of the point, and its offset from it. */
  forEachNear(x: number, y: number, visit: (row: number, dx: number, dy: number) => void): void {
    const { reach, heads, next, cells } = this;
    const centreX = Math.floor(x / reach);
    const centreY = Math.floor(y / reach);
    for (let offsetY = -1; offsetY <= 1; offsetY++) {
      for (let offsetX = -1; offsetX <= 1; offsetX++) {
        const cell = cellAt(centreX + offsetX, centreY + offsetY);
        for (let row = heads[this.bucketOf(cell)]!; row >= 0; row = next[row]!) {
          if (cells[row] !== cell) continue;
          const dx = this.x[row]! - x;
          const dy = this.y[row]! - y;
          if (dx * dx + dy * dy < reach * reach) visit(row, dx, dy);
        }
      }
    }
  }

  /** The nearest row within reach other than `except`, or -1. */
  nearest(x: number, y: number, except: number): number {
    let best = -1;
    let bestSquared = Infinity;
    this.forEachNear(x, y, (row, dx, dy) => {
      if (row === except || dx * dx + dy * dy >= bestSquared) return;
      best = row;
      bestSquared = dx * dx + dy * dy;
    });
    return best;
  }

  /** This is Fibonacci hashing. */
  private bucketOf(cell: number): number {
    return Math.imul(cell, 0x9e3779b1) >>> this.shift;
  }
}

/** Packs a cell's two coordinates into one integer, 15 bits each. */
function cellAt(cellX: number, cellY: number): number {
  return ((cellX & 0x7fff) << 15) | (cellY & 0x7fff);
}
