// A first pass over a recording, for what must be known before anything is measured.
import { createRandom } from '../../netcode/random.js';
import type { Recording } from '../recordings/recording.js';
import { sum } from '../statistics.js';
import type { ClassicTuning } from '../twin/classic/dead-reckoning.js';
import { copyTrack, type SamplePoint, type Track } from '../twin/history/track.js';
import { countUnseen, type UnseenValue } from '../twin/history/unseen.js';
import { FingerprintIndex } from '../twin/model/fingerprint-index.js';
import { withLoggedVelocity } from '../twin/training/tune-classic.js';
import type { SceneWriter } from '../twin/twin.js';
import { loadTracks } from './batches.js';
import type { TrainedOn, Unit } from './result.js';
import { sampleSizeOf, secondsPerRow } from './statistics/significance.js';
import { UnitIndex } from './statistics/units.js';

export interface RecordingScan {
  /** The model's, with the recording's logged velocity if the model knows of none. */
  tuning: ClassicTuning;
  trainedOn: TrainedOn | null;
  unseen: UnseenValue[];
  /** How many rows are measured. */
  rows: number;
  isMeasured(match: string, samplePoint: SamplePoint): boolean;
}

const TUNING_SAMPLE_POINTS = 2000;

/** A spot with a copy of the rows that its scene and its truth need, so that its match need not stay in memory. */
function detached({ format, windowRows }: SceneWriter, track: Track, row: number): SamplePoint {
  const from = Math.max(0, row - windowRows);
  const to = Math.min(track.length, row + format.timing.horizons.at(-1)! + 1);
  const copy = copyTrack(format, { ...track, length: to }, from, to - from);
  return { track: copy, row: row - from, match: [copy] };
}

/** Rows that the model was trained on are left out, unless too little else would remain to judge by. */
export async function scanRecording(
  recording: Recording,
  twin: SceneWriter,
  unit: Unit,
  signal?: AbortSignal,
): Promise<RecordingScan> {
  const { format, tuning, fingerprints } = twin;
  const allRows = sum(recording.matches.map(({ rows }) => rows));
  const index = fingerprints && new FingerprintIndex(format, fingerprints);
  const mayLogVelocity =
    !tuning.velocity && format.axes.length > 0 && format.columns.some(({ kind }) => kind === 'number');
  const trainedRows = new Map<string, Map<string, Uint8Array>>();
  const [units, freshRows] = [new UnitIndex(unit), [] as number[]];
  const [unseen, samplePoints] = [[] as UnseenValue[], [] as SamplePoint[]];
  const random = createRandom(1);
  for (const entry of recording.matches) {
    signal?.throwIfAborted();
    trainedRows.set(entry.name, new Map());
    for (const track of await loadTracks(recording, entry, twin)) {
      const isTrained = index?.trainedRows(track);
      if (isTrained?.includes(1)) trainedRows.get(entry.name)!.set(track.player, isTrained);
      const number = units.numberOf(entry.name, track.player);
      freshRows[number] ??= 0;
      for (let row = 0; row < track.length; row++) {
        if (!isTrained?.[row]) freshRows[number]++;
        if (twin.version !== undefined) countUnseen(unseen, format, track, row);
        if (mayLogVelocity && random() * allRows < TUNING_SAMPLE_POINTS)
          samplePoints.push(detached(twin, track, row));
      }
    }
  }
  const fresh = sampleSizeOf(freshRows, secondsPerRow(format));
  const leftOut = fresh.moments < allRows && fresh.isEnough;
  return {
    tuning: mayLogVelocity ? withLoggedVelocity(format, samplePoints, tuning) : tuning,
    trainedOn: index ? { rows: allRows - fresh.moments, leftOut } : null,
    unseen: unseen.sort((a, b) => b.rows - a.rows),
    rows: leftOut ? fresh.moments : allRows,
    isMeasured: (match, { track, row }) => !leftOut || !trainedRows.get(match)!.get(track.player)?.[row],
  };
}
