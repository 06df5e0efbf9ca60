// Recognises the play that a model was trained on. Each track is kept as a few samples of one number, which are matched
// within a tolerance. So names, the first tick, rounding, and what else a recording holds or lacks play no part.
import { quantile, sum } from '../statistics.js';
import type { RowFormat } from './history/row-format.js';
import { rowAt, type Track } from './history/track.js';

export interface Fingerprints {
  /** What the samples are whole multiples of. */
  unit: number;
  /** `samples` has `ticks:value` for every `stride`th row, each as the change from the one before. */
  tracks: { stride: number; samples: string }[];
}

/** A sample, with its neighbours in its track. */
interface Sample {
  tick: number;
  value: number;
  stride: number;
  earlier?: Sample;
  later?: Sample;
  /** How unlikely it is that other play matches it too. */
  bits: number;
}

const SAMPLES = { most: 16_384, fewestEachTrack: 16, leastStride: 8 };
/** In units. */
const TOLERANCE = 2;
/** Of the usual change from one row to the next. Other columns than positions differ in scale, so theirs is finer. */
const UNIT_SHARE = { positions: 0.05, others: 0.001 };
/** Two players may go the same way for a while, so a sample counts for little, and a copy takes at least eight. */
const BITS = { mostEach: 6, enough: 48 };
/** A track of so many rows that matches from end to end is a copy, however plain its motion. */
const LEAST_WHOLE_ROWS = 8;
/** A value that more samples than this share starts no search. */
const MOST_CANDIDATES = 64;
const MEASURED_STEPS = 10_000;

/** One number for a row: a weighted sum of its positions, or of all its columns if it has none. */
function valueOf({ axes, columns, width }: RowFormat, { cells }: Track, row: number): number {
  let value = 0;
  for (let at = 0; at < (axes.length || columns.length); at++)
    value += (cells[row * width + (axes[at] ?? at)]! || 0) / Math.sqrt(at + 1);
  return value;
}

function usualStep(format: RowFormat, tracks: Track[], rows: number): number {
  const stride = Math.ceil(rows / MEASURED_STEPS);
  const steps: number[] = [];
  for (const track of tracks)
    for (let row = 1; row < track.length; row += stride)
      steps.push(Math.abs(valueOf(format, track, row) - valueOf(format, track, row - 1)));
  return (
    quantile(
      steps.filter((step) => step > 0),
      0.5,
    ) ?? 1
  );
}

export function fingerprintsOf(format: RowFormat, tracks: Track[]): Fingerprints {
  const rows = sum(tracks.map(({ length }) => length));
  const unit = usualStep(format, tracks, rows) * UNIT_SHARE[format.axes.length > 0 ? 'positions' : 'others'];
  const usualStride = Math.max(SAMPLES.leastStride, Math.ceil(rows / SAMPLES.most));
  const sampled = tracks.map((track) => {
    const stride = Math.min(usualStride, Math.ceil(track.length / SAMPLES.fewestEachTrack));
    const samples: string[] = [];
    for (let row = 0, tickBefore = 0, valueBefore = 0; row < track.length; row += stride) {
      const [tick, value] = [track.ticks[row]!, Math.round(valueOf(format, track, row) / unit)];
      samples.push(`${tick - tickBefore}:${value - valueBefore}`);
      [tickBefore, valueBefore] = [tick, value];
    }
    return { stride, samples: samples.join(' ') };
  });
  return { unit, tracks: sampled };
}

function readSamples({ stride, samples }: Fingerprints['tracks'][number]): Sample[] {
  let earlier: Sample | undefined;
  return samples.split(' ').map((text) => {
    const [ticks, change] = text.split(':').map(Number) as [number, number];
    const sample = {
      tick: (earlier?.tick ?? 0) + ticks,
      value: (earlier?.value ?? 0) + change,
      stride,
      earlier,
      bits: 0,
    };
    if (earlier) earlier.later = sample;
    return (earlier = sample);
  });
}

function hasMoved({ value, earlier }: Sample): boolean {
  return earlier !== undefined && Math.abs(value - earlier.value) > TOLERANCE;
}

/** Standing still or going straight on is what any player may do, and shows nothing. */
function isTurn(sample: Sample): boolean {
  const { value, earlier } = sample;
  if (!earlier?.earlier || !hasMoved(sample)) return false;
  return Math.abs(value - 2 * earlier.value + earlier.earlier.value) > TOLERANCE;
}

export class FingerprintIndex {
  private readonly unit: number;
  /** The samples that a search starts from: every turn, and each track's first move. */
  private readonly startsByValue = new Map<number, Sample[]>();

  constructor(
    private readonly format: RowFormat,
    { unit, tracks }: Fingerprints,
  ) {
    this.unit = unit;
    const starts = tracks.map(readSamples).flatMap((samples) => {
      const firstMove = samples.find(hasMoved);
      return samples.filter((sample) => sample === firstMove || isTurn(sample));
    });
    for (const start of starts) {
      if (!this.startsByValue.has(start.value)) this.startsByValue.set(start.value, []);
      this.startsByValue.get(start.value)!.push(start);
    }
    for (const turn of starts.filter(isTurn)) {
      const alike = sum(this.startsNear(turn.value).map(({ length }) => length));
      turn.bits = Math.min(BITS.mostEach, Math.log2(starts.length / alike));
    }
  }

  /** 1 for each row of a track that the model was trained on. */
  trainedRows(track: Track): Uint8Array {
    const values = Float64Array.from(
      { length: track.length },
      (_, row) => valueOf(this.format, track, row) / this.unit,
    );
    const isTrained = new Uint8Array(track.length);
    for (let row = 0; row < track.length; row++) {
      const candidates = this.startsNear(Math.round(values[row]!)).filter(
        ({ length }) => length <= MOST_CANDIDATES,
      );
      for (const sample of candidates.flat()) {
        const back = follow(track, values, row, sample, 'earlier');
        const on = follow(track, values, row, sample, 'later');
        const isWhole = !back.sample.earlier && !on.sample.later && on.row - back.row >= LEAST_WHOLE_ROWS;
        if (!isWhole && back.bits + sample.bits + on.bits < BITS.enough) continue;
        isTrained.fill(1, Math.max(0, back.row - sample.stride + 1), on.row + sample.stride);
        row = on.row;
        break;
      }
    }
    return isTrained;
  }

  private startsNear(value: number): Sample[][] {
    return Array.from(
      { length: 2 * TOLERANCE + 1 },
      (_, at) => this.startsByValue.get(value + at - TOLERANCE) ?? [],
    );
  }
}

/** From a row that matches a sample, goes one way for as long as the samples match. Gives the last row that does. */
function follow(
  track: Track,
  values: Float64Array,
  from: number,
  first: Sample,
  way: 'earlier' | 'later',
): { row: number; sample: Sample; bits: number } {
  let [row, matched, bits] = [from, first, 0];
  for (let sample = first[way]; sample; sample = sample[way]) {
    // A copy may have lost rows or had its ticks renumbered, so a sample is looked for both by tick and by row.
    const tick = track.ticks[row]! + sample.tick - matched.tick;
    const byTick = rowAt(track, tick, row);
    const byRow = row + (way === 'later' ? sample.stride : -sample.stride);
    const isAt = (at: number): boolean => Math.abs(values[at]! - sample.value) <= TOLERANCE;
    const hasTick = track.ticks[byTick] === tick;
    const found = hasTick && isAt(byTick) ? byTick : isAt(byRow) ? byRow : undefined;
    if (found !== undefined) [row, matched, bits] = [found, sample, bits + sample.bits];
    else if (hasTick || byTick < 0 || byTick === track.length - 1) break;
  }
  return { row, sample: matched, bits };
}
