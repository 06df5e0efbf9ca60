/**
 * A spatial hash grid. It finds the actors near a point in constant time, so a tick's cost is linear in their number.
 * The rows of each bucket form a linked list. Its links hold a row plus 1, so 0 ends it.
 */
export class Grid {
  /** After `search`, this starts with the rows that were found. */
  readonly found: number[] = [];
  /** Shifting a 32-bit hash by this gives a bucket. There are at least four buckets for each row. */
  private readonly shift: number;
  /** The link to the first row of each bucket. */
  private readonly heads: Int32Array;
  /** For each row, the link to the next row in its bucket. */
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
    const { length } = x;
    this.shift = Math.clz32(4 * length + 1);
    const memory = new Int32Array(2 * length + (1 << (32 - this.shift)));
    this.next = memory.subarray(0, length);
    this.cells = memory.subarray(length, 2 * length);
    this.heads = memory.subarray(2 * length);
    const { heads, next, cells, shift } = this;
    for (let row = 0; row < length; row++) {
      if (isIncluded[row] === 0) continue;
      const cell = cellAt(Math.floor(x[row]! / reach), Math.floor(y[row]! / reach));
      cells[row] = cell;
      next[row] = heads[bucketOf(cell, shift)]!;
      heads[bucketOf(cell, shift)] = row + 1;
    }
  }

  /** Puts the rows within reach of the point, other than `except`, in `found`. Returns how many there are. */
  search(x: number, y: number, except: number): number {
    const { reach, heads, next, cells, shift } = this;
    const centreX = Math.floor(x / reach);
    const centreY = Math.floor(y / reach);
    let count = 0;
    for (let offsetY = -1; offsetY <= 1; offsetY++) {
      for (let offsetX = -1; offsetX <= 1; offsetX++) {
        const cell = cellAt(centreX + offsetX, centreY + offsetY);
        for (let row = heads[bucketOf(cell, shift)]! - 1; row >= 0; row = next[row]! - 1) {
          if (cells[row] !== cell || row === except) continue;
          if (this.squaredDistance(row, x, y) < reach * reach) this.found[count++] = row;
        }
      }
    }
    return count;
  }

  /** The nearest row within reach other than `except`, or -1. */
  nearest(x: number, y: number, except: number): number {
    let best = -1;
    for (let at = 0, count = this.search(x, y, except); at < count; at++) {
      const row = this.found[at]!;
      if (best < 0 || this.squaredDistance(row, x, y) < this.squaredDistance(best, x, y)) best = row;
    }
    return best;
  }

  private squaredDistance(row: number, x: number, y: number): number {
    const dx = this.x[row]! - x;
    const dy = this.y[row]! - y;
    return dx * dx + dy * dy;
  }
}

/** Packs a cell's two coordinates into one integer, 15 bits each. */
function cellAt(cellX: number, cellY: number): number {
  return ((cellX & 0x7fff) << 15) | (cellY & 0x7fff);
}

/** This is Fibonacci hashing. */
function bucketOf(cell: number, shift: number): number {
  return Math.imul(cell, 0x9e3779b1) >>> shift;
}
