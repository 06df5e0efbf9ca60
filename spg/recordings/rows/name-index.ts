import { type CsvColumn, type CsvRow, detach } from '../csv/csv-row.js';

export const MAX_NAME_LENGTH = 256;
const MAX_SPELLINGS_A_NAME = 4;

/** Things that rows name, such as matches or players. Two ways to encode one letter are the same name. */
export class NameIndex<Item extends { name: string }> {
  private readonly bySpelling = new Map<string, Item>();
  private readonly byMeaning = new Map<string, Item>();

  /** The item, if this very spelling has been added. */
  get(spelled: string): Item | undefined {
    return this.bySpelling.get(spelled);
  }

  /** Whether an item has this name, in any letter case. */
  has(name: string): boolean {
    return this.byMeaning.has(name.toLowerCase());
  }

  /** The item that a row's `column` names, which `create` makes if it is new. */
  add(spelled: string, row: CsvRow, column: CsvColumn, create: (name: string) => Item): Item {
    if (spelled.length > MAX_NAME_LENGTH)
      row.fail(column, `the name is over ${MAX_NAME_LENGTH} characters long. Shorten it`);
    const name = detach(spelled.trim().normalize('NFKC'));
    const item = this.byMeaning.get(name.toLowerCase()) ?? create(name);
    if (item.name !== name)
      row.fail(
        column,
        `"${name}" and "${item.name}" differ only in letter case. Spell them alike, or rename one`,
      );
    this.byMeaning.set(name.toLowerCase(), item);
    if (this.bySpelling.size < this.byMeaning.size * MAX_SPELLINGS_A_NAME)
      this.bySpelling.set(detach(spelled), item);
    return item;
  }

  /** In order of name, however the rows came. */
  sorted(): Item[] {
    return [...this.byMeaning.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}

/** The order in which a seed deals tracks and traces out. A change to it would change every seeded match. */
export function sortForSeeding<Item>(items: Item[], namesOf: (item: Item) => string[]): Item[] {
  const keyed = items.map((item) => ({ item, key: JSON.stringify(namesOf(item)).toLowerCase() }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ item }) => item);
}
