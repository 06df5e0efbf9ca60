/** Consecutive items, and the sequence number of the first. */
export interface SequenceSlice<Item> {
  first: number;
  items: Item[];
}

/** A sliding window over a numbered sequence. */
export class SequenceBuffer<Item> {
  /** The sequence number of the oldest item. */
  first: number;
  private items: Item[];

  /**
   * It keeps at least `capacity` items. It may keep a quarter more, so that it need not trim at every push.
   */
  constructor(
    private readonly capacity: number,
    saved?: SequenceSlice<Item>,
  ) {
    this.first = saved?.first ?? 0;
    this.items = [...(saved?.items ?? [])];
  }

  /** The sequence number that the next item will get. */
  get end(): number {
    return this.first + this.items.length;
  }

  at(number: number): Item | undefined {
    return this.items[number - this.first];
  }

  /** Up to `count` items, starting at `from`, or at the oldest item if `from` is gone. */
  read(from: number, count = Infinity): SequenceSlice<Item> {
    const first = Math.min(this.end, Math.max(this.first, from));
    return { first, items: this.items.slice(first - this.first, first - this.first + count) };
  }

  push(item: Item): void {
    this.items.push(item);
    if (this.items.length <= 1.25 * this.capacity) return;
    const excess = this.items.length - this.capacity;
    this.items.splice(0, excess);
    this.first += excess;
  }

  /** Makes `end` the next sequence number. It truncates the window, or empties it if `end` is outside. */
  endAt(end: number): void {
    if (end >= this.first && end <= this.end) this.items.length = end - this.first;
    else this.resetTo(end);
  }

  /** Empties the window, and makes `end` the next sequence number. */
  resetTo(end: number): void {
    this.first = end;
    this.items = [];
  }
}
