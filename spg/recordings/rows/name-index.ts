import { type CsvColumn, type CsvRow, detach } from '../csv/csv-row.js';

export const MAX_NAME_LENGTH = 256;
const MAX_SPELLINGS_PER_NAME = 4;

/** Finds matches, players or traces by name. Names that differ only in Unicode form or outer spaces are the same. */
export class NameIndex<Item extends { name: string }> {
  /** A cache by the exact text of a cell, which saves normalising the name in every row. */
  private readonly bySpelling = new Map<string, Item>();
  /** The key is the normalised name in lower case. */
  private readonly byKey = new Map<string, Item>();

  /** Returns the item if exactly this spelling is cached. Otherwise the caller must call `add`. */
  get(spelling: string): Item | undefined {
    return this.bySpelling.get(spelling);
  }

  /** Whether an item has this name, in any letter case. */
  has(name: string): boolean {
    return this.byKey.has(name.toLowerCase());
  }

  /** Returns the item of this name, which `create` makes if it is new. `row` and `column` locate any error. */
  add(spelling: string, row: CsvRow, column: CsvColumn, create: (name: string) => Item): Item {
    if (spelling.length > MAX_NAME_LENGTH)
      row.fail(column, `the name is over ${MAX_NAME_LENGTH} characters long. Shorten it`);
    const name = detach(spelling.trim().normalize('NFKC'));
    const item = this.byKey.get(name.toLowerCase()) ?? create(name);
    if (item.name !== name)
      row.fail(
        column,
        `"${name}" and "${item.name}" differ only in letter case. Spell them alike, or rename one`,
      );
    this.byKey.set(name.toLowerCase(), item);
    if (this.bySpelling.size < this.byKey.size * MAX_SPELLINGS_PER_NAME)
      this.bySpelling.set(detach(spelling), item);
    return item;
  }

  /** The items sorted by name, whatever the order of the rows. */
  sorted(): Item[] {
    return [...this.byKey.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}

/**
 * Sorts tracks or traces before a seed assigns them to players. Changing this order would change every seeded match.
 */
export function sortForSeeding<Item>(items: Item[], namesOf: (item: Item) => string[]): Item[] {
  const keyed = items.map((item) => ({ item, key: JSON.stringify(namesOf(item)).toLowerCase() }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ item }) => item);
}
