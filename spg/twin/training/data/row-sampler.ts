import { countAtMost } from '../../../../netcode/binary-search.js';
import type { Random } from '../../../../netcode/random.js';
import type { SamplePoint, Track } from '../../history/track.js';

/** The rows of one track from `from` up to, but not including, `to`. */
export interface TrackRange {
  track: Track;
  match: Track[];
  from: number;
  to: number;
}

/** Numbers the rows of some ranges as one list, and draws samples from it. */
export class RowSampler {
  readonly count: number;
  /** For each range, the number of rows in it and in all ranges before it. */
  private readonly ends: Float64Array;

  constructor(readonly ranges: TrackRange[]) {
    let count = 0;
    this.ends = Float64Array.from(ranges, ({ from, to }) => (count += to - from));
    this.count = count;
  }

  /** Draws with replacement. `at` turns an index into its sample point. */
  randomIndexes(count: number, random: Random): number[] {
    return Array.from({ length: count }, () => Math.floor(random() * this.count));
  }

  /** Up to `maxCount` rows from all over the list. Their spacing is jittered, so that it matches no rhythm of the game. */
  evenSample(maxCount: number): SamplePoint[] {
    const count = Math.min(maxCount, this.count);
    const step = this.count / count;
    const jitter = (at: number): number => (step >= 2 ? (at * Math.SQRT2) % 1 : 0);
    return Array.from({ length: count }, (_, at) => this.at(Math.floor((at + jitter(at)) * step)));
  }

  at(index: number): SamplePoint {
    const range = countAtMost(this.ends, index, this.ends.length - 1);
    const { track, match, to } = this.ranges[range]!;
    return { track, match, row: to - (this.ends[range]! - index) };
  }
}
