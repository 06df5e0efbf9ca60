/**
 * A spatial hash of a few points in a plane, which says quickly whether a position is near any of them. Each point is
 * entered in all four cells that its disc can touch, so a query looks at one cell.
 */
export class PointGrid {
  private readonly cellsPerUnit: number;
  private readonly shift: number;
  /** The first entry of each bucket, and the one after each entry. Entries count from 1, so 0 ends a list. */
  private readonly heads: Int32Array;
  private readonly next: number[] = [0];
  private readonly entries: number[] = [0, 0];

  /** `points` holds x and y in turn. */
  constructor(
    points: number[],
    private readonly radius: number,
  ) {
    this.cellsPerUnit = 1 / (2 * radius);
    this.shift = Math.clz32(16 * points.length + 1);
    this.heads = new Int32Array(1 << (32 - this.shift));
    for (let at = 0; at < points.length; at += 2) this.add(points[at]!, points[at + 1]!);
  }

  /** Adds to `found` the rows whose position is within the radius of a point. */
  findNear(xs: Float32Array, ys: Float32Array, found: Set<number>): void {
    const { heads, next, entries, radius } = this;
    for (let row = 0; row < xs.length; row++) {
      const x = xs[row]!;
      const y = ys[row]!;
      for (let at = heads[this.bucketOf(this.cellOf(x), this.cellOf(y))]!; at > 0; at = next[at]!) {
        const dx = entries[2 * at]! - x;
        const dy = entries[2 * at + 1]! - y;
        if (dx * dx + dy * dy > radius * radius) continue;
        found.add(row);
        break;
      }
    }
  }

  private add(x: number, y: number): void {
    if (!Number.isFinite(x + y)) return;
    const left = this.cellOf(x - this.radius);
    const top = this.cellOf(y - this.radius);
    for (let corner = 0; corner < 4; corner++) {
      const bucket = this.bucketOf(left + (corner & 1), top + (corner >> 1));
      this.entries.push(x, y);
      this.heads[bucket] = this.next.push(this.heads[bucket]!) - 1;
    }
  }

  private cellOf(coordinate: number): number {
    return Math.floor(coordinate * this.cellsPerUnit) | 0;
  }

  /** This is Fibonacci hashing. */
  private bucketOf(cellX: number, cellY: number): number {
    return Math.imul((cellX << 16) ^ cellY, 0x9e3779b1) >>> this.shift;
  }
}
