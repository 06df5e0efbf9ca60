/**
 * Selects the k nearest of the items that it is offered, for every neighbour search. The caller measures the
 * distances, so squared ones work too.
 *
 * A caller with one query for each frame should offer every row, since building a spatial index costs more than that
 * scan: with 8 to 1,000 rows, kdbush, flatbush and static-kdtree each took over three times the processor time.
 */
export class KNearest<Item> {
  /** The nearest items so far, nearest first. */
  readonly items: Item[] = [];
  private readonly distances: number[] = [];

  /** `winsTie` orders items that are equally far. By default the item that was offered first wins. */
  constructor(
    private readonly k: number,
    private readonly winsTie: (item: Item, other: Item) => boolean = () => false,
  ) {}

  /** An item that is further away than this cannot be among the nearest, so a search may skip it. */
  get maxDistance(): number {
    return this.distances.length < this.k ? Infinity : this.distances[this.k - 1]!;
  }

  /** A distance of NaN counts as infinite. */
  offer(item: Item, measured: number): void {
    const { items, distances, k } = this;
    const distance = Number.isNaN(measured) ? Infinity : measured;
    let rank = items.length;
    while (rank > 0 && this.beats(item, distance, rank - 1)) rank--;
    if (rank >= k) return;
    for (let at = Math.min(items.length, k - 1); at > rank; at--) {
      items[at] = items[at - 1]!;
      distances[at] = distances[at - 1]!;
    }
    items[rank] = item;
    distances[rank] = distance;
  }

  private beats(item: Item, distance: number, rank: number): boolean {
    const other = this.distances[rank]!;
    return distance < other || (distance === other && this.winsTie(item, this.items[rank]!));
  }
}
