// Finds copies of a model's training data in other play, by seed and extend: a row whose value is near a fingerprint's
// sample is a seed, and the match is extended in both directions until it is too long to be chance.
// It misses a very short piece, play that was moved or scaled, and play that was both thinned and given new ticks.
import { sum } from '../../statistics.js';
import type { RowFormat } from '../history/row-format.js';
import { rowAt, type Track } from '../history/track.js';
import type { Fingerprints, TrackFingerprint } from './fingerprints.js';
import { fillShortGaps, maxRoundingError, type ScalarTrack, toScalarTrack } from './scalar-track.js';

/** One sample of a fingerprint, linked to its neighbours. */
interface StoredSample {
  tick: number;
  value: number;
  stride: number;
  earlier?: StoredSample;
  later?: StoredSample;
  /** The evidence that a match gives: how unlikely it is that other play has this value too. */
  bits: number;
}

/** A row that has a sample's value. */
interface Hit {
  row: number;
  sample: StoredSample;
}

type Direction = 'earlier' | 'later';

/** How far a row's value may be from a sample's, in the fingerprints' units. */
const TOLERANCE = 2;
/** Two players may go the same way for a while, so one sample counts for little, and a copy needs at least eight. */
const BITS = { maxPerSample: 6, forCopy: 48 };
/** A track of at least this many rows that matches from end to end is a copy, however plain its motion. */
const MIN_WHOLE_TRACK_ROWS = 8;
/** A value that more samples than this share is too common to be a seed. */
const MAX_SEEDS_PER_VALUE = 64;
/** A tolerance is usually under half a row's move. A wider one needs turns over longer spans, and has a limit. */
const WIDE_TOLERANCE = { usual: 10, max: 200 };
/** At n times the least tolerance, only one in n blocks of this many rows is seeded, so that the cost stays the same. */
const BLOCK_ROWS = 64;
/** Once a copy is certain, it is extended with a wider tolerance, and past a few samples that do not match. */
const ONCE_CERTAIN = { widening: 4, maxMisses: 3 };

function parseSamples({ stride, samples }: TrackFingerprint): StoredSample[] {
  const parsed: StoredSample[] = [];
  for (const text of samples.split(' ')) {
    const [ticks, change] = text.split(':').map(Number) as [number, number];
    const earlier = parsed.at(-1);
    const tick = (earlier?.tick ?? 0) + ticks;
    const value = (earlier?.value ?? 0) + change;
    const sample = { tick, value, stride, earlier, bits: 0 };
    if (earlier) earlier.later = sample;
    parsed.push(sample);
  }
  return parsed;
}

function hasMoved({ value, earlier }: StoredSample): boolean {
  return earlier !== undefined && Math.abs(value - earlier.value) > TOLERANCE;
}

/** The size of the second difference of three samples, which is 0 on a straight line. */
function turnSize(latest: StoredSample, middle: StoredSample, earliest: StoredSample): number {
  return Math.abs(latest.value - 2 * middle.value + earliest.value);
}

/** Only a turn is evidence, since any player may stand still or go straight on. */
function isTurn(sample: StoredSample): boolean {
  const { earlier } = sample;
  if (!earlier?.earlier || !hasMoved(sample)) return false;
  return turnSize(sample, earlier, earlier.earlier) > TOLERANCE;
}

/** Extends a match in one direction, until more than `maxMisses` consecutive samples do not match. */
function extend(
  track: ScalarTrack,
  seed: Hit,
  direction: Direction,
  tolerance: number,
  maxMisses: number,
): Hit[] {
  const { ticks, values, length } = track;
  const hits: Hit[] = [];
  let last = seed;
  let misses = 0;
  for (let sample = seed.sample[direction]; sample && misses <= maxMisses; sample = sample[direction]) {
    // A copy may have lost rows or had its ticks renumbered, so a sample is looked for both by tick and by row.
    const tick = ticks[last.row]! + sample.tick - last.sample.tick;
    const byTick = rowAt(track, tick, last.row);
    const byRow = last.row + (misses + 1) * (direction === 'later' ? sample.stride : -sample.stride);
    const hasTick = ticks[byTick] === tick;
    const isNear = (row: number): boolean => Math.abs(values[row]! - sample.value) <= tolerance;
    const row = hasTick && isNear(byTick) ? byTick : byRow;
    if (isNear(row)) {
      last = { row, sample };
      hits.push(last);
      misses = 0;
      continue;
    }
    // A sample whose row the copy has lost is not held against it.
    const isLostRow = !hasTick && byTick >= 0 && byTick < length - 1;
    if (!isLostRow) misses++;
  }
  return hits;
}

function extendBothWays(track: ScalarTrack, seed: Hit, tolerance: number, maxMisses = 0): Hit[] {
  const along = (direction: Direction): Hit[] => extend(track, seed, direction, tolerance, maxMisses);
  return [...along('earlier').reverse(), seed, ...along('later')];
}

/** Whether these hits, which are in order, are more than chance. The wider the tolerance, the less each one proves. */
function isCopy(hits: Hit[], tolerance: number): boolean {
  if (tolerance === TOLERANCE) {
    const first = hits[0]!;
    const last = hits.at(-1)!;
    const isWhole =
      !first.sample.earlier && !last.sample.later && last.row - first.row >= MIN_WHOLE_TRACK_ROWS;
    return isWhole || sum(hits.map(({ sample }) => sample.bits)) >= BITS.forCopy;
  }
  const span = Math.ceil(tolerance / WIDE_TOLERANCE.usual);
  const lostBits = Math.log2(tolerance / span / TOLERANCE);
  let bits = 0;
  for (let at = 2 * span; at < hits.length; at += span) {
    const { sample } = hits[at]!;
    const turn = turnSize(sample, hits[at - span]!.sample, hits[at - 2 * span]!.sample);
    if (turn > tolerance) bits += Math.max(0, sample.bits - lostBits);
  }
  return bits >= BITS.forCopy;
}

/** Looks up which rows of a track a model was trained on. */
export class FingerprintIndex {
  private readonly unit: number;
  private readonly rounding: number;
  /** The samples that can seed a match: every turn, and each track's first move. */
  private readonly seedsByValue = new Map<number, StoredSample[]>();

  constructor(
    private readonly format: RowFormat,
    { unit, rounding = 0, tracks }: Fingerprints,
  ) {
    this.unit = unit;
    this.rounding = rounding;
    const seeds = tracks.map(parseSamples).flatMap((samples) => {
      const firstMove = samples.find(hasMoved);
      return samples.filter((sample) => sample === firstMove || isTurn(sample));
    });
    for (const seed of seeds) {
      if (!this.seedsByValue.has(seed.value)) this.seedsByValue.set(seed.value, []);
      this.seedsByValue.get(seed.value)!.push(seed);
    }
    for (const turn of seeds.filter(isTurn)) {
      const similarCount = sum(this.seedsNear(turn.value, TOLERANCE).map(({ length }) => length));
      turn.bits = Math.min(BITS.maxPerSample, Math.log2(seeds.length / similarCount));
    }
  }

  /** Gives 1 for each row of the track that the model was trained on, and 0 for the others. */
  trainedRows(track: Track): Uint8Array {
    const { format, unit } = this;
    const scalars = toScalarTrack(format, track, unit);
    // Play that is rounded as the training data was gives the same values, so only a difference widens the tolerance.
    const tolerance = TOLERANCE + Math.abs(maxRoundingError(format, [track]) / unit - this.rounding);
    const copies = this.findCopies(scalars, TOLERANCE);
    if (tolerance > 1.1 * TOLERANCE) copies.push(...this.findCopies(scalars, tolerance));
    const filled = fillShortGaps(scalars, format.profile.spacing);
    if (filled) copies.push(...this.findCopies(filled.track, tolerance + filled.error));

    const isTrained = new Uint8Array(track.length);
    for (const { firstTick, lastTick } of copies)
      isTrained.fill(1, rowAt(track, firstTick - 1) + 1, rowAt(track, lastTick) + 1);
    return isTrained;
  }

  private findCopies(track: ScalarTrack, tolerance: number): { firstTick: number; lastTick: number }[] {
    if (tolerance > WIDE_TOLERANCE.max) return [];
    const { ticks, values, length } = track;
    const blockStride = Math.floor(tolerance / TOLERANCE);
    const copies = [];
    for (let row = 0; row < length; row++) {
      if (Math.floor(row / BLOCK_ROWS) % blockStride !== 0) continue;
      const sample = this.seedsNear(Math.round(values[row]!), tolerance)
        .filter((seeds) => seeds.length <= MAX_SEEDS_PER_VALUE)
        .flat()
        .find((seed) => isCopy(extendBothWays(track, { row, sample: seed }, tolerance), tolerance));
      if (!sample) continue;
      const { widening, maxMisses } = ONCE_CERTAIN;
      const hits = extendBothWays(track, { row, sample }, widening * tolerance, maxMisses);
      // The search goes on after the copy.
      row = hits.at(-1)!.row;
      copies.push({
        firstTick: ticks[Math.max(0, hits[0]!.row - sample.stride + 1)]!,
        lastTick: ticks[Math.min(length, row + sample.stride) - 1]!,
      });
    }
    return copies;
  }

  /** The seeds of each integer value within the tolerance. */
  private seedsNear(value: number, tolerance: number): StoredSample[][] {
    const radius = Math.round(tolerance);
    return Array.from(
      { length: 2 * radius + 1 },
      (_, at) => this.seedsByValue.get(value + at - radius) ?? [],
    );
  }
}
