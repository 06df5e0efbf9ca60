import type { Random } from '../../../netcode/random.js';
import type { RowFormat } from '../row-format.js';
import { append, newTrack, type Spot } from '../track.js';
import { Numbers } from './numbers.js';
import { type Scene, Scenes } from './scene.js';
import { Tokens } from './tokens.js';
import type { View } from './view.js';

/** For each number, what is taken off it and what it is then divided by. */
export interface Scaling {
  means: number[];
  spreads: number[];
}

/** What a network is given for some scenes, row after row. */
export interface Batch {
  rows: number;
  numbers: Float32Array<ArrayBuffer>;
  tokens: Int32Array<ArrayBuffer>;
}

/** In spreads. A score can grow far past anything seen in training, where a network's guess is wild. */
const LIMIT = 30;
/** Each row of numbers ends with the gap's length, for the networks that take it. */
const AHEAD_NUMBERS = 2;

/** All that the networks see, from the layout and what training measured. */
export class Features {
  readonly numberCount: number;
  readonly tokenCount: number;
  readonly scaling: Scaling;
  readonly tokens: Tokens;
  private readonly scenes: Scenes;
  private readonly numbers: Numbers;
  private readonly raw: Float64Array<ArrayBuffer>;

  /** Without a scaling, it measures one on the spots given. */
  constructor(
    readonly format: RowFormat,
    readonly view: View,
    scaling: Scaling | Spot[],
  ) {
    this.scenes = new Scenes(format, view);
    this.numbers = new Numbers(format, view);
    const track = newTrack('', format);
    append(format, track, 0, new Float32Array(format.columns.length));
    const blank = this.scenes.at({ track, row: 0, match: [track] }, false);
    this.tokens = new Tokens(format, view, blank);
    this.tokenCount = this.tokens.write(blank, new Int32Array(0), 0);
    this.raw = new Float64Array(this.numbers.write(blank, new Float64Array(0)));
    this.numberCount = this.raw.length + AHEAD_NUMBERS;
    this.scaling = Array.isArray(scaling) ? this.measure(scaling) : scaling;
  }

  newBatch(rows: number): Batch {
    return {
      rows,
      numbers: new Float32Array(rows * this.numberCount),
      tokens: new Int32Array(rows * this.tokenCount),
    };
  }

  /** Training passes `random`, to vary its samples. */
  write(spot: Spot, batch: Batch, row: number, isMirrored = false, random?: Random): Scene {
    const { raw } = this;
    const { means, spreads } = this.scaling;
    const { numbers } = batch;
    const scene = this.scenes.at(spot, isMirrored, random);
    this.numbers.write(scene, raw);
    for (let each = 0, at = row * this.numberCount; each < raw.length; each++, at++) {
      const spread = spreads[each]!;
      const value = spread > 0 ? (raw[each]! - means[each]!) / spread || 0 : 0;
      // Small values stay apart, and large ones do not drown the rest.
      const size = Math.min(Math.abs(value), LIMIT);
      numbers[at] = (value < 0 ? -size : size) / Math.sqrt(0.25 + 0.75 * size);
    }
    this.tokens.write(scene, batch.tokens, row * this.tokenCount, random);
    return scene;
  }

  writeAhead(ahead: number, { numbers }: Batch, row: number): void {
    const share = Math.min(1, ahead / this.format.timing.aheads.at(-1)!);
    const at = (row + 1) * this.numberCount - AHEAD_NUMBERS;
    numbers[at] = 4 * Math.sqrt(share) - 2;
    numbers[at + 1] = Math.log(Math.max(share, 1 / 256)) + 2;
  }

  private measure(spots: Spot[]): Scaling {
    const { raw } = this;
    const sums = Array.from(raw, () => ({ count: 0, mean: 0, squares: 0 }));
    spots.forEach((spot, at) => {
      this.numbers.write(this.scenes.at(spot, this.view.mirror !== null && at % 2 === 1), raw);
      sums.forEach((sum, each) => {
        const offset = raw[each]! - sum.mean;
        if (!Number.isFinite(offset)) return;
        sum.mean += offset / ++sum.count;
        sum.squares += offset * (raw[each]! - sum.mean);
      });
    });
    return {
      means: sums.map(({ mean }) => mean),
      spreads: sums.map(({ count, squares }) => Math.sqrt(squares / Math.max(1, count))),
    };
  }
}
