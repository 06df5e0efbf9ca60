import type { CsvRow } from './csv.js';

export interface Group<Item> {
  names: string[];
  items: Item[];
}

/** Gathers rows under names, such as a match and a player. Two ways to encode one letter are the same name. */
export class Groups<Item> {
  private readonly bySpelling = new Map<string, Group<Item>>();
  private readonly byMeaning = new Map<string, Group<Item>>();

  /** The items under these names, the last of which is the row's `column`. */
  itemsOf(spelled: string[], row: CsvRow, column: string): Item[] {
    const spelling = JSON.stringify(spelled);
    const known = this.bySpelling.get(spelling);
    if (known) return known.items;
    const names = spelled.map((name) => name.normalize('NFKC'));
    const meaning = JSON.stringify(names).toLowerCase();
    const group = this.byMeaning.get(meaning) ?? { names, items: [] };
    const at = names.findIndex((name, index) => name !== group.names[index]);
    if (at >= 0) {
      row.fail(
        column,
        `"${names[at]}" and "${group.names[at]}" differ only in letter case. Spell them alike, or rename one`,
      );
    }
    this.byMeaning.set(meaning, group);
    this.bySpelling.set(spelling, group);
    return group.items;
  }

  /** In order of name, however the rows came. */
  sorted(): Group<Item>[] {
    return [...this.byMeaning.keys()].sort().map((meaning) => this.byMeaning.get(meaning)!);
  }
}
