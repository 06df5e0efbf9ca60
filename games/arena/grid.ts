/** Finds the actors near a point in constant time, so that a tick's cost grows only as their number does. */
export class Grid {
  private readonly shift: number;
  private readonly heads: Int32Array;
  private readonly next: Int32Array;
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
      const cell = (this.cells[row] = cellAt(Math.floor(x[row]! / reach), Math.floor(y[row]! / reach)));
      this.next[row] = this.heads[this.bucketOf(cell)]!;
      this.heads[this.bucketOf(cell)] = row;
    }
  }

  /** Calls `visit` with each row within reach of the point, and its offset from it. */
  forEachNear(x: number, y: number, visit: (row: number, dx: number, dy: number) => void): void {
    const { reach, heads, next, cells } = this;
    const column = Math.floor(x / reach);
    const line = Math.floor(y / reach);
    for (let around = 0; around < 9; around++) {
      const cell = cellAt(column + (around % 3) - 1, line + ((around / 3) | 0) - 1);
      for (let row = heads[this.bucketOf(cell)]!; row >= 0; row = next[row]!) {
        if (cells[row] !== cell) continue;
        const dx = this.x[row]! - x;
        const dy = this.y[row]! - y;
        if (dx * dx + dy * dy < reach * reach) visit(row, dx, dy);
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

  private bucketOf(cell: number): number {
    return Math.imul(cell, 0x9e3779b1) >>> this.shift;
  }
}

function cellAt(column: number, line: number): number {
  return ((column & 0x7fff) << 15) | (line & 0x7fff);
}
