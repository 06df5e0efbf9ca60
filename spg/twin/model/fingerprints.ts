// Recognises the play that a model was trained on. Each track is kept as a few samples of one number, which are matched
// within a tolerance. So names, the first tick, rounding, and what else a recording holds or lacks play no part.
import { quantile } from '../../../netcode/quantile.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../history/row-format.js';
import { rowAt, type Track } from '../history/track.js';
import {
  fillShortGaps,
  maxRoundingError,
  scalarAt,
  type ScalarTrack,
  toScalarTrack,
} from './scalar-track.js';

export interface Fingerprints {
  /** What the samples are whole multiples of. */
  unit: number;
  /** The most that the recording's rounding moved a sample, in units. It is 0 by default. */
  rounding?: number;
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
/** A tolerance is usually under half a row's move. A wider one needs turns over longer spans, and has a limit. */
const WIDE_TOLERANCE = { usual: 10, most: 200 };
/** With a tolerance that is n times the least, searches start from one in n blocks of so many rows, to cost no more. */
const BLOCK_ROWS = 64;
/** A copy that is beyond chance goes on within so many times the tolerance, and past so many samples that miss. */
const ONCE_RECOGNISED = { widening: 4, misses: 3 };
const MEASURED_STEPS = 10_000;

function usualStep(format: RowFormat, tracks: Track[], rows: number): number {
  const stride = Math.ceil(rows / MEASURED_STEPS);
  const steps: number[] = [];
  for (const track of tracks)
    for (let row = 1; row < track.length; row += stride)
      steps.push(Math.abs(scalarAt(format, track, row) - scalarAt(format, track, row - 1)));
  return (
    quantile(
      steps.filter((step) => step > 0),
      0.5,
    ) ?? 1
  );
}

export function computeFingerprints(format: RowFormat, tracks: Track[]): Fingerprints {
  const rows = sum(tracks.map(({ length }) => length));
  const unit = usualStep(format, tracks, rows) * UNIT_SHARE[format.axes.length > 0 ? 'positions' : 'others'];
  const usualStride = Math.max(SAMPLES.leastStride, Math.ceil(rows / SAMPLES.most));
  const sampled = tracks.map((track) => {
    const stride = Math.min(usualStride, Math.ceil(track.length / SAMPLES.fewestEachTrack));
    const samples: string[] = [];
    for (let row = 0, tickBefore = 0, valueBefore = 0; row < track.length; row += stride) {
      const [tick, value] = [track.ticks[row]!, Math.round(scalarAt(format, track, row) / unit)];
      samples.push(`${tick - tickBefore}:${value - valueBefore}`);
      [tickBefore, valueBefore] = [tick, value];
    }
    return { stride, samples: samples.join(' ') };
  });
  return { unit, rounding: maxRoundingError(format, tracks) / unit, tracks: sampled };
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
  private readonly rounding: number;
  /** The samples that a search starts from: every turn, and each track's first move. */
  private readonly startsByValue = new Map<number, Sample[]>();

  constructor(
    private readonly format: RowFormat,
    { unit, rounding = 0, tracks }: Fingerprints,
  ) {
    this.unit = unit;
    this.rounding = rounding;
    const starts = tracks.map(readSamples).flatMap((samples) => {
      const firstMove = samples.find(hasMoved);
      return samples.filter((sample) => sample === firstMove || isTurn(sample));
    });
    for (const start of starts) {
      if (!this.startsByValue.has(start.value)) this.startsByValue.set(start.value, []);
      this.startsByValue.get(start.value)!.push(start);
    }
    for (const turn of starts.filter(isTurn)) {
      const alike = sum(this.startsNear(turn.value, TOLERANCE).map(({ length }) => length));
      turn.bits = Math.min(BITS.mostEach, Math.log2(starts.length / alike));
    }
  }

  /** 1 for each row of a track that the model was trained on. */
  trainedRows(track: Track): Uint8Array {
    const { format, unit } = this;
    const signal = toScalarTrack(format, track, unit);
    // Play that is rounded as the training's was gives the very same values.
    const tolerance = TOLERANCE + Math.abs(maxRoundingError(format, [track]) / unit - this.rounding);
    const copies = this.copiesIn(signal, TOLERANCE);
    if (tolerance > 1.1 * TOLERANCE) copies.push(...this.copiesIn(signal, tolerance));
    const filled = fillShortGaps(signal, format.profile.spacing);
    if (filled) copies.push(...this.copiesIn(filled.signal, tolerance + filled.error));

    const isTrained = new Uint8Array(track.length);
    for (const { firstTick, lastTick } of copies)
      isTrained.fill(1, rowAt(track, firstTick - 1) + 1, rowAt(track, lastTick) + 1);
    return isTrained;
  }

  private copiesIn(signal: ScalarTrack, tolerance: number): { firstTick: number; lastTick: number }[] {
    if (tolerance > WIDE_TOLERANCE.most) return [];
    const { ticks, length } = signal;
    const copies = [];
    for (let row = 0; row < length; row++) {
      if (Math.floor(row / BLOCK_ROWS) % Math.floor(tolerance / TOLERANCE) !== 0) continue;
      const sample = this.startsNear(Math.round(signal.values[row]!), tolerance)
        .filter((alike) => alike.length <= MOST_CANDIDATES)
        .flat()
        .find((start) => isCopy(matchesAround(signal, { row, sample: start }, tolerance), tolerance));
      if (!sample) continue;
      const { widening, misses } = ONCE_RECOGNISED;
      const matches = matchesAround(signal, { row, sample }, widening * tolerance, misses);
      row = matches.at(-1)!.row;
      copies.push({
        firstTick: ticks[Math.max(0, matches[0]!.row - sample.stride + 1)]!,
        lastTick: ticks[Math.min(length, row + sample.stride) - 1]!,
      });
    }
    return copies;
  }

  private startsNear(value: number, tolerance: number): Sample[][] {
    const reach = Math.round(tolerance);
    return Array.from({ length: 2 * reach + 1 }, (_, at) => this.startsByValue.get(value + at - reach) ?? []);
  }
}

/** A row that has a sample's value. */
interface Match {
  row: number;
  sample: Sample;
}

/** Whether these matches, which are in order, are beyond chance. The wider the tolerance, the less each one shows. */
function isCopy(matches: Match[], tolerance: number): boolean {
  const [first, last] = [matches[0]!, matches.at(-1)!];
  const isWhole = !first.sample.earlier && !last.sample.later && last.row - first.row >= LEAST_WHOLE_ROWS;
  if (tolerance === TOLERANCE) return isWhole || sum(matches.map(({ sample }) => sample.bits)) >= BITS.enough;
  const span = Math.ceil(tolerance / WIDE_TOLERANCE.usual);
  const lostBits = Math.log2(tolerance / span / TOLERANCE);
  let bits = 0;
  for (let at = 2 * span; at < matches.length; at += span) {
    const [{ sample }, before, earliest] = [matches[at]!, matches[at - span]!, matches[at - 2 * span]!];
    const turn = Math.abs(sample.value - 2 * before.sample.value + earliest.sample.value);
    if (turn > tolerance) bits += Math.max(0, sample.bits - lostBits);
  }
  return bits >= BITS.enough;
}

function matchesAround(signal: ScalarTrack, start: Match, tolerance: number, mostMisses = 0): Match[] {
  const along = (way: 'earlier' | 'later'): Match[] => follow(signal, start, way, tolerance, mostMisses);
  return [...along('earlier').reverse(), start, ...along('later')];
}

/** From a match, goes one way until over `mostMisses` samples in a row do not match. */
function follow(
  signal: ScalarTrack,
  start: Match,
  way: 'earlier' | 'later',
  tolerance: number,
  mostMisses: number,
): Match[] {
  const { ticks, values, length } = signal;
  const matches: Match[] = [];
  let [last, misses] = [start, 0];
  for (let sample = start.sample[way]; sample && misses <= mostMisses; sample = sample[way]) {
    // A copy may have lost rows or had its ticks renumbered, so a sample is looked for both by tick and by row.
    const tick = ticks[last.row]! + sample.tick - last.sample.tick;
    const byTick = rowAt(signal, tick, last.row);
    const byRow = last.row + (misses + 1) * (way === 'later' ? sample.stride : -sample.stride);
    const isAt = (at: number): boolean => Math.abs(values[at]! - sample.value) <= tolerance;
    const hasTick = ticks[byTick] === tick;
    const row = hasTick && isAt(byTick) ? byTick : isAt(byRow) ? byRow : undefined;
    if (row !== undefined) {
      [last, misses] = [{ row, sample }, 0];
      matches.push(last);
    } else if (hasTick || byTick < 0 || byTick === length - 1) misses++;
  }
  return matches;
}
