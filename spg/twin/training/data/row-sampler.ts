import type { Random } from '../../../../netcode/random.js';
import type { SamplePoint, Track } from '../../history/track.js';

/** Some of a track's rows: from `from`, and before `to`. */
export interface RowRange {
  track: Track;
  match: Track[];
  from: number;
  to: number;
}

/** The rows of some stretches, as one list. */
export class RowSampler {
  readonly count: number;
  private readonly ends: number[];

  constructor(readonly ranges: RowRange[]) {
    let count = 0;
    this.ends = ranges.map(({ from, to }) => (count += to - from));
    this.count = count;
  }

  /** Gives their places in the list. */
  randomIndexes(count: number, random: Random): number[] {
    return Array.from({ length: count }, () => Math.floor(random() * this.count));
  }

  /** At most so many, from all over the list. Their steps are uneven, so that no rhythm of the game can match them. */
  evenSample(most: number): SamplePoint[] {
    const count = Math.min(most, this.count);
    const step = this.count / count;
    const offset = (at: number): number => (step >= 2 ? (at * Math.SQRT2) % 1 : 0);
    return Array.from({ length: count }, (_, at) => this.at(Math.floor((at + offset(at)) * step)));
  }

  at(index: number): SamplePoint {
    const { ends } = this;
    let low = 0;
    for (let high = ends.length - 1; low < high;) {
      const middle = (low + high) >>> 1;
      if (ends[middle]! <= index) low = middle + 1;
      else high = middle;
    }
    const { track, match, to } = this.ranges[low]!;
    return { track, match, row: to - (ends[low]! - index) };
  }
}
