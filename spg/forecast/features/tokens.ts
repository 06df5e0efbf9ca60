import type { Random } from '../../../netcode/random.js';
import type { ColumnSpec } from '../columns.js';
import type { RowFormat } from '../row-format.js';
import type { Spot } from '../track.js';
import type { Scene } from './scene.js';
import type { View } from './view.js';

/** The tokens of a bag are summed into one vector. */
export const Bag = { present: 0, before: 1, place: 2, others: 3 } as const;
export const BAG_COUNT = 4;
/** Combinations of values share this many vectors, by a hash. */
const HASHED = 2 ** 15;
const AGES = 48;
const PLACE_STEPS_PER_SPREAD = 24;
/** How often training hides a category, which teaches the networks what to make of one never seen. */
const HIDDEN_SHARE = 0.05;
const HIDDEN_CONTEXT = 0.1;

/** Of the context columns, so many are combined with others: those with the most values. */
const MAX_COMBINED = 3;

function hash(a: number, b: number, c: number): number {
  let bits = Math.imul(a + 1, 0x9e3779b1) ^ Math.imul(b + 1, 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d) ^ Math.imul(c + 1, 0xc2b2ae35);
  bits = Math.imul(bits ^ (bits >>> 13), 0x297a2d39);

  return ((bits ^ (bits >>> 15)) >>> 0) % HASHED;
}

/**
 * What the networks see of a scene by name and not by size: categories, ages, places, and combinations of them.
 * Each is a token, which picks a learned vector. A token is its row among the vectors, times `BAG_COUNT`, plus its bag.
 */
export class Tokens {
  /** The rows of single values. Those of combinations come after. */
  readonly plainRows: number;
  readonly rows: number;
  private out = new Int32Array(0);
  private at = 0;
  private nextRow = 0;
  private readonly categories: ColumnSpec[];
  /** The predicted category with the most values, if there is one. In most games it is the animation. */
  private readonly richest: ColumnSpec[];
  private readonly context: ColumnSpec[];
  private readonly sizes: number[];
  private readonly isSided: boolean[];
  private readonly codes: number[];

  constructor(
    private readonly format: RowFormat,
    private readonly view: View,
    blank: Scene,
  ) {
    const { columns, outline } = format;
    this.isSided = columns.map(({ at }) => view.mirror?.sided.includes(at) ?? false);
    this.sizes = outline.vocabularies.map(({ length }, at) => 1 + length * (this.isSided[at] ? 2 : 1));
    this.categories = columns.filter(({ kind }) => kind === 'category');
    const largest = this.categories.toSorted((a, b) => this.sizes[b.at]! - this.sizes[a.at]!);
    this.richest = largest.filter(({ owner }) => owner).slice(0, 1);
    this.context = largest.filter(({ owner }) => !owner).slice(0, MAX_COMBINED);
    this.codes = columns.map(() => 0);
    this.plainRows = 0;
    this.write(blank, this.out, 0);
    this.plainRows = this.nextRow;
    this.rows = this.plainRows + HASHED;
  }

  /** Returns how many there are, even if `into` is too short for them. A token that is absent is -1. */
  write(scene: Scene, into: Int32Array<ArrayBuffer>, offset: number, random?: Random): number {
    const { format, codes, view } = this;
    const { spot, pose } = scene;
    this.out = into;
    this.at = offset;
    this.nextRow = 0;
    for (const { at, owner } of this.categories) {
      const isHidden = random !== undefined && random() < (owner ? HIDDEN_SHARE : HIDDEN_CONTEXT);
      codes[at] = isHidden ? 0 : this.code(spot, at, at, pose.isMirrored);
      this.plain(Bag.present, this.sizes[at]!, codes[at]);
      if (!owner) continue;
      const before = isHidden ? 0 : this.code(spot, at, format.changeAt[at]! + 1, pose.isMirrored);
      this.plain(Bag.before, this.sizes[at]!, before);
      this.plain(Bag.before, AGES, this.age(spot, at));
    }
    for (const { at } of this.richest) {
      const code = codes[at]!;
      this.combined(Bag.present, code > 0, code, this.age(spot, at) >> 1);
      for (const context of this.context)
        this.combined(Bag.present, code > 0 && codes[context.at]! > 0, code, codes[context.at]!);
    }
    for (const place of scene.place) {
      const step = Math.floor(Math.asinh(place) * PLACE_STEPS_PER_SPREAD);
      this.combined(Bag.place, Number.isFinite(step), step, 0);
      for (const { at } of this.context)
        this.combined(Bag.place, Number.isFinite(step) && codes[at]! > 0, step, codes[at]!);
    }
    if (view.others === 0) return this.at - offset;
    const [other] = scene.others;
    for (const { at } of this.categories)
      this.plain(Bag.others, this.sizes[at]!, other ? this.code(other, at, at, pose.isMirrored) : -1);
    return this.at - offset;
  }

  /** 0 for a category that is unknown. One that tells left from right has codes of its own in a mirror. */
  private code({ track, row }: Spot, column: number, at: number, isMirrored: boolean): number {
    const value = track.cells[row * this.format.width + at]!;
    const { length } = this.format.outline.vocabularies[column]!;
    if (!(value < length)) return 0;
    return 1 + value + (isMirrored && this.isSided[column] ? length : 0);
  }

  /** Exact at first, and ever coarser after. */
  private age({ track, row }: Spot, column: number): number {
    const { width, changeAt, timing } = this.format;
    const steps = track.cells[row * width + changeAt[column]!]! / timing.lags[0]!;
    return Math.min(AGES - 1, Math.floor(steps < 32 ? steps : 32 + 8 * Math.log2(steps / 32)));
  }

  private plain(bag: number, size: number, code: number): void {
    this.out[this.at++] = code < 0 ? -1 : (this.nextRow + code) * BAG_COUNT + bag;
    this.nextRow += size;
  }

  private combined(bag: number, isKnown: boolean, a: number, b: number): void {
    const row = this.plainRows + hash(this.nextRow++, a, b);
    this.out[this.at++] = isKnown ? row * BAG_COUNT + bag : -1;
  }
}
