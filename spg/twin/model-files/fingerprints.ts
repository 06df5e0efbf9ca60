// A model keeps fingerprints of its training data, so that an evaluation can tell when it is scoring play that the
// model was trained on. A fingerprint is a few samples of one number per row, which fingerprint-index.ts matches within
// a tolerance. So it survives renamed players, shifted ticks, rounding, and added or missing play.
import { quantile } from '../../../netcode/quantile.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../history/row-format.js';
import type { Track } from '../history/track.js';
import { maxRoundingError, scalarAt } from './scalar-track.js';

export interface Fingerprints {
  /** Samples are stored as integer multiples of this. */
  unit: number;
  /** The most that the recording's own rounding can have moved a sample, in units. It is 0 by default. */
  rounding?: number;
  tracks: TrackFingerprint[];
}

export interface TrackFingerprint {
  /** The number of rows from one sample to the next. */
  stride: number;
  /** `ticks:value` for each sample, separated by spaces. Both are differences from the sample before. */
  samples: string;
}

const SAMPLES = { targetTotal: 16_384, minPerTrack: 16, minStride: 8 };
/** The unit as a share of the median change between rows. Other columns differ in scale, so they need a finer one. */
const UNIT_SHARE = { positions: 0.05, others: 0.001 };
const MEASURED_STEPS = 10_000;

function medianStep(format: RowFormat, tracks: Track[], rows: number): number {
  const stride = Math.ceil(rows / MEASURED_STEPS);
  const steps: number[] = [];
  for (const track of tracks) {
    for (let row = 1; row < track.length; row += stride) {
      const step = Math.abs(scalarAt(format, track, row) - scalarAt(format, track, row - 1));
      if (step > 0) steps.push(step);
    }
  }
  return quantile(steps, 0.5) ?? 1;
}

function fingerprintTrack(format: RowFormat, track: Track, stride: number, unit: number): TrackFingerprint {
  const samples: string[] = [];
  let previous = { tick: 0, value: 0 };
  for (let row = 0; row < track.length; row += stride) {
    const tick = track.ticks[row]!;
    const value = Math.round(scalarAt(format, track, row) / unit);
    samples.push(`${tick - previous.tick}:${value - previous.value}`);
    previous = { tick, value };
  }
  return { stride, samples: samples.join(' ') };
}

/** The fingerprints of an `earlier` model's play are kept, and the new ones take their unit. */
export function computeFingerprints(
  format: RowFormat,
  tracks: Track[],
  earlier?: Fingerprints | null,
): Fingerprints {
  const rows = sum(tracks.map(({ length }) => length));
  const unit =
    earlier?.unit ??
    medianStep(format, tracks, rows) * UNIT_SHARE[format.axes.length > 0 ? 'positions' : 'others'];
  const maxStride = Math.max(SAMPLES.minStride, Math.ceil(rows / SAMPLES.targetTotal));
  const fingerprints = tracks.map((track) => {
    const stride = Math.min(maxStride, Math.ceil(track.length / SAMPLES.minPerTrack));
    return fingerprintTrack(format, track, stride, unit);
  });
  const kept = earlier?.tracks ?? [];
  const known = new Set(kept.map(({ samples }) => samples));
  return {
    unit,
    rounding: Math.max(earlier?.rounding ?? 0, maxRoundingError(format, tracks) / unit),
    tracks: [...kept, ...fingerprints.filter(({ samples }) => !known.has(samples))],
  };
}
