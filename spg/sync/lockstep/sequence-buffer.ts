export interface SequenceSlice<Item> {
  first: number;
  items: Item[];
}

/** The latest stretch of a numbered sequence. */
export class SequenceBuffer<Item> {
  /** The number of the oldest item that it still has. */
  first: number;
  private items: Item[];

  /** It keeps at least `kept` items, and at most a quarter more. */
  constructor(
    private readonly capacity: number,
    saved?: SequenceSlice<Item>,
  ) {
    this.first = saved?.first ?? 0;
    this.items = [...(saved?.items ?? [])];
  }

  /** The number of the item that comes next. */
  get end(): number {
    return this.first + this.items.length;
  }

  at(number: number): Item | undefined {
    return this.items[number - this.first];
  }

  /** At most `count` items, from `from` or from the oldest. */
  read(from: number, count = Infinity): SequenceSlice<Item> {
    const first = Math.min(this.end, Math.max(this.first, from));
    return { first, items: this.items.slice(first - this.first, first - this.first + count) };
  }

  push(item: Item): void {
    if (this.items.push(item) > 1.25 * this.capacity)
      this.first += this.items.splice(0, this.items.length - this.capacity).length;
  }

  /** The next item will have this number. What does not lead up to it is forgotten. */
  endAt(end: number): void {
    if (end >= this.first && end <= this.end) this.items.length = end - this.first;
    else [this.first, this.items] = [end, []];
  }
}
