// A first pass over a recording, which finds what must be known before any error is measured.
import { createRandom } from '../../netcode/random.js';
import type { Recording } from '../recordings/recording.js';
import { sum } from '../statistics.js';
import type { ClassicTuning } from '../twin/classic/dead-reckoning.js';
import { copyTrack, type SamplePoint, type Track } from '../twin/history/track.js';
import { countUnseen, type UnseenValue } from '../twin/history/unseen.js';
import { FingerprintIndex } from '../twin/model-files/fingerprint-index.js';
import { withLoggedVelocity } from '../twin/training/tune-classic.js';
import type { SceneWriter } from '../twin/twin.js';
import { loadTracks } from './batches.js';
import type { TrainedOn, Unit } from './result.js';
import { sampleSizeOf, secondsPerRow } from './statistics/significance.js';
import { UnitIndex } from './statistics/units.js';

export interface RecordingScan {
  /** The model's tuning of the classic methods, with the recording's logged velocity if the model knows of none. */
  tuning: ClassicTuning;
  trainedOn: TrainedOn | null;
  unseen: UnseenValue[];
  /** How many rows are to be measured. */
  rows: number;
  isMeasured(match: string, samplePoint: SamplePoint): boolean;
}

const TUNING_SAMPLE_POINTS = 2000;

/** A sample point with its own copy of the rows that its scene and its truth need, so that its match can be freed. */
function detachedSamplePoint({ format, windowRows }: SceneWriter, track: Track, row: number): SamplePoint {
  const from = Math.max(0, row - windowRows);
  const to = Math.min(track.length, row + format.timing.horizons.at(-1)! + 1);
  const copy = copyTrack(format, { ...track, length: to }, from, to - from);
  return { track: copy, row: row - from, match: [copy] };
}

/** Rows that the model was trained on are left out of the evaluation, unless too few others would remain. */
export async function scanRecording(
  recording: Recording,
  twin: SceneWriter,
  unit: Unit,
  signal?: AbortSignal,
): Promise<RecordingScan> {
  const { format, tuning, fingerprints } = twin;
  const totalRows = sum(recording.matches.map(({ rows }) => rows));
  const index = fingerprints && new FingerprintIndex(format, fingerprints);
  const hasModel = twin.version !== undefined;
  const mayLogVelocity =
    !tuning.velocity && format.axes.length > 0 && format.columns.some(({ kind }) => kind === 'number');
  const units = new UnitIndex(unit);
  const random = createRandom(1);

  // By match and then by player, a mask with a 1 for each row that the model was trained on.
  const trainedMasks = new Map<string, Map<string, Uint8Array>>();
  const newRowsByUnit: number[] = [];
  const unseen: UnseenValue[] = [];
  const tuningPoints: SamplePoint[] = [];
  for (const entry of recording.matches) {
    signal?.throwIfAborted();
    const masks = new Map<string, Uint8Array>();
    trainedMasks.set(entry.name, masks);
    for (const track of await loadTracks(recording, entry, twin)) {
      const mask = index?.trainedRows(track);
      if (mask?.includes(1)) masks.set(track.player, mask);
      const unitNumber = units.numberOf(entry.name, track.player);
      newRowsByUnit[unitNumber] ??= 0;
      for (let row = 0; row < track.length; row++) {
        if (!mask?.[row]) newRowsByUnit[unitNumber]++;
        if (hasModel) countUnseen(unseen, format, track, row);
        if (mayLogVelocity && random() * totalRows < TUNING_SAMPLE_POINTS)
          tuningPoints.push(detachedSamplePoint(twin, track, row));
      }
    }
  }

  const { moments: newRows, isEnough } = sampleSizeOf(newRowsByUnit, secondsPerRow(format));
  const leftOut = newRows < totalRows && isEnough;
  return {
    tuning: mayLogVelocity ? withLoggedVelocity(format, tuningPoints, tuning) : tuning,
    trainedOn: index ? { rows: totalRows - newRows, leftOut } : null,
    unseen: unseen.sort((a, b) => b.rows - a.rows),
    rows: leftOut ? newRows : totalRows,
    isMeasured: (match, { track, row }) => !leftOut || !trainedMasks.get(match)!.get(track.player)?.[row],
  };
}
