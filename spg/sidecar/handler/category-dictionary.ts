import { categoryText } from '../../recordings/recording.js';

type Category = string | number | boolean;

/** A column with more distinct values starts over, and soon learns the common ones again. */
const MAX_VALUES = 1024;

/**
 * The twin normalises the values of a category column to text. This maps that text back to the value that
 * servers send, such as "Run", 14 or true.
 */
export class CategoryDictionary {
  private readonly seen = new Set<Category>();
  private readonly byText = new Map<string, Category>();
  private readonly jsonByText = new Map<string, string>();
  private latest: Category = '';

  add(value: Category): void {
    if (this.seen.has(value)) return;
    if (this.seen.size >= MAX_VALUES) {
      this.seen.clear();
      this.byText.clear();
    }
    this.jsonByText.clear();
    this.seen.add(value);
    this.byText.set(categoryText(value), value);
    this.latest = value;
  }

  /** A value that no server has sent yet is converted to the type of the latest one that was sent. */
  originalValue(text: string): Category {
    const known = this.byText.get(text);
    if (known !== undefined) return known;
    if (typeof this.latest === 'boolean' && (text === '0' || text === '1')) return text === '1';
    return typeof this.latest === 'number' && String(Number(text)) === text ? Number(text) : text;
  }

  /** `originalValue` as JSON. */
  jsonOf(text: string): string {
    let json = this.jsonByText.get(text);
    if (json === undefined) {
      json = JSON.stringify(this.originalValue(text));
      if (this.jsonByText.size < MAX_VALUES) this.jsonByText.set(text, json);
    }
    return json;
  }

  snapshot(): Category[] {
    return [...this.seen];
  }
}
