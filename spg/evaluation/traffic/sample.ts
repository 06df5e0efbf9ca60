// The play on which traffic is measured: unbroken runs of single players' rows, spread evenly over a recording.
import { setImmediate } from 'node:timers/promises';
import { quantile } from '../../../netcode/quantile.js';
import type { Recording } from '../../recordings/recording.js';
import { extent } from '../../statistics.js';
import { chunks } from '../../twin/chunks.js';
import { copyTrack, type SamplePoint, type Track } from '../../twin/history/track.js';
import { positionOf } from '../../twin/sending/codec.js';
import { Curve } from '../../twin/sending/curve.js';
import { type PredictedPath, predictPaths } from '../../twin/sending/predict-paths.js';
import { defaultHeartbeatTicks, knotsInTicks } from '../../twin/sending/settings.js';
import type { InlineTwin } from '../../twin/twin.js';
import { loadTracks, samplePointsOf } from '../batches.js';
import type { UnitIndex } from '../statistics/units.js';

export interface Run {
  /** The number of the player or seat, for the bootstrap. */
  unit: number;
  /** A copy of the run's rows and of those just before them, so that its match can be freed. */
  track: Track;
  /** The rows of `track` that are offered to a sender. */
  rows: number[];
  /** The true position at each of `rows`. */
  positions: number[][];
}

export interface TrafficSample {
  twin: InlineTwin;
  runs: Run[];
  heartbeatTicks: number;
  origin: number[];
  /** Looks up what `predictPaths` gave for rows of the runs, while the twin still saw their whole match. */
  pathsOf: (samplePoints: SamplePoint[], gaps: number[]) => PredictedPath[];
}

export interface SampleOptions {
  maxRows: number;
  /** How many rows `isMeasured` accepts. */
  rows: number;
  isMeasured: (match: string, samplePoint: SamplePoint) => boolean;
  units: UnitIndex;
  signal?: AbortSignal | undefined;
}

/** Tuning chooses among these knots, in sixtieths of the heartbeat. */
export const KNOT_GRID = [1, 2, 3, 4, 6, 9, 12, 15, 18, 24, 30, 45, 60];
/** Each run begins with a packet that a whole match would not need, so runs must be long. */
const RUN_HEARTBEATS = 20;

/** Cuts sample points wherever a row is left out. */
function consecutive(samplePoints: SamplePoint[]): SamplePoint[][] {
  const parts: SamplePoint[][] = [];
  samplePoints.forEach((point, at) => {
    if (samplePoints[at - 1]?.row === point.row - 1) parts.at(-1)!.push(point);
    else parts.push([point]);
  });
  return parts;
}

/** A round point amid the play. It is zero on an axis unless the map lies far from zero. */
function originOf(runs: Run[], axisCount: number): number[] {
  return Array.from({ length: axisCount }, (_, axis) => {
    const values = runs.flatMap(({ positions }) => positions.map((position) => position[axis]!));
    const { min, max } = extent(values);
    const median = quantile(values, 0.5) ?? 0;
    const round = 10 ** Math.ceil(Math.log10(max - min));
    return round > 0 ? Math.round(median / round) * round || 0 : median;
  });
}

export async function sampleRuns(
  recording: Recording,
  twin: InlineTwin,
  { maxRows, rows: measuredRows, isMeasured, units, signal }: SampleOptions,
): Promise<TrafficSample> {
  const { format, windowRows } = twin;
  const axisCount = format.axes.length;
  const heartbeatTicks = defaultHeartbeatTicks(format);
  const allGaps = knotsInTicks(KNOT_GRID, heartbeatTicks);
  const rowsPerRun = Math.min(maxRows, Math.ceil((RUN_HEARTBEATS * heartbeatTicks) / format.profile.spacing));
  const share = Math.min(1, maxRows / measuredRows);
  const runs: Run[] = [];
  // For each run, the twin's answers by row, axis and gap. The radius is stored as if it were a last axis.
  const movesByTrack = new Map<Track, Float32Array>();
  const indexOf = (row: number, axis: number): number => (row * (axisCount + 1) + axis) * allGaps.length;

  const addRun = (unit: number, points: SamplePoint[]): void => {
    const first = Math.max(0, points[0]!.row - windowRows);
    const length = points.at(-1)!.row + 1;
    const track = copyTrack(format, { ...points[0]!.track, length }, first, length - first);
    const known = points.filter(({ row }) => positionOf(format, track, row - first));
    if (known.length < 2) return;
    const rows = known.map(({ row }) => row - first);
    const moves = new Float32Array(indexOf(track.length, 0));
    predictPaths(twin, known, allGaps).forEach(({ curve, radii }, at) => {
      const byAxis = curve.values.map(([start, ...later]) => later.map((value) => value - start!));
      [...byAxis, radii].forEach((values, axis) => moves.set(values, indexOf(rows[at]!, axis)));
    });
    movesByTrack.set(track, moves);
    runs.push({ unit, track, rows, positions: rows.map((row) => positionOf(format, track, row)!) });
  };

  let rowsSeen = 0;
  let rowsTaken = 0;
  for (const entry of recording.matches) {
    const match = await loadTracks(recording, entry, twin);
    for (const track of match) {
      const measured = samplePointsOf(track, match).filter((point) => isMeasured(entry.name, point));
      for (const points of consecutive(measured).flatMap((part) => chunks(part, rowsPerRun))) {
        rowsSeen += points.length;
        if (rowsTaken >= maxRows || rowsTaken + points.length / 2 > share * rowsSeen) continue;
        await setImmediate();
        signal?.throwIfAborted();
        addRun(units.numberOf(entry.name, track.player), points.slice(0, maxRows - rowsTaken));
        rowsTaken += points.length;
      }
    }
  }

  const pathsOf = (samplePoints: SamplePoint[], gaps: number[]): PredictedPath[] => {
    const knots = [0, ...gaps];
    const offsets = gaps.map((gap) => allGaps.indexOf(gap));
    return samplePoints.map(({ track, row }) => {
      const moves = movesByTrack.get(track)!;
      const values = format.axes.map((column, axis) => {
        const path = [track.cells[row * format.width + column]!];
        for (const offset of offsets) path.push(path[0]! + moves[indexOf(row, axis) + offset]!);
        return path;
      });
      const radii = offsets.map((offset) => moves[indexOf(row, axisCount) + offset]!);
      return { curve: new Curve(knots, values), radii };
    });
  };
  return { twin, runs, heartbeatTicks, origin: originOf(runs, axisCount), pathsOf };
}

/** Keeps a share of each run, from its start. */
export function shortened(sample: TrafficSample, share: number): TrafficSample {
  const runs = sample.runs.map((run) => {
    const length = Math.max(2, Math.ceil(share * run.rows.length));
    return { ...run, rows: run.rows.slice(0, length), positions: run.positions.slice(0, length) };
  });
  return { ...sample, runs };
}
