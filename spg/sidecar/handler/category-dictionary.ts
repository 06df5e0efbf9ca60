import { categoryText } from '../../recordings/recording.js';

type Category = string | number | boolean;

/** A column with more starts over, and soon has the common ones again. */
const MAX_VALUES = 1024;

/** The forecaster has one spelling for each category of a column. This gives servers theirs back: "Run", 14 or true. */
export class CategoryDictionary {
  private readonly seen = new Set<Category>();
  private readonly byText = new Map<string, Category>();
  private latest: Category = '';

  add(value: Category): void {
    if (this.seen.has(value)) return;
    if (this.seen.size >= MAX_VALUES) for (const each of [this.seen, this.byText]) each.clear();
    this.seen.add(value);
    this.byText.set(categoryText(value), (this.latest = value));
  }

  /** One that no server has sent yet gets the type of those that were. */
  originalValue(text: string): Category {
    const known = this.byText.get(text);
    if (known !== undefined) return known;
    if (typeof this.latest === 'boolean' && (text === '0' || text === '1')) return text === '1';
    return typeof this.latest === 'number' && String(Number(text)) === text ? Number(text) : text;
  }

  snapshot(): Category[] {
    return [...this.seen];
  }
}
