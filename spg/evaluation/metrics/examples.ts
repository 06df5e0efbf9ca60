import { lowerRank, quantile } from '../../../netcode/quantile.js';
import type { Recording } from '../../recordings/recording.js';
import type { ClassicMethod } from '../../twin/classic/dead-reckoning.js';
import type { SamplePoint } from '../../twin/history/track.js';
import { loadTracks } from '../batches.js';
import type { ExampleGap, Examples, GapFigures, PathPoint } from '../result.js';
import { distance } from './position-errors.js';
import type { GapSample, PredictedPath, PredictionRunner } from './prediction-runner.js';

export interface RowAddress {
  match: string;
  player: string;
  row: number;
}

interface Candidate extends RowAddress {
  error: number;
  travelled: number;
}

const PERCENTILES = [10, 30, 50, 70, 90, 99];
const MAX_STEPS = 30;

/** Picks a few gaps of one length to draw, at fixed percentiles of the twin's error among moving players. */
export class ExamplePicker {
  private readonly candidates: Candidate[] = [];
  /** By place in a position. */
  private readonly movement: number[] = [];

  constructor(
    readonly ahead: number,
    private readonly axes: number[],
  ) {}

  add(address: RowAddress, sample: GapSample, path: PredictedPath): void {
    const { ahead, axes, movement } = this;
    const [start, truth, place] = [
      sample.classicPosition('hold', ahead),
      sample.truePosition(ahead),
      path(ahead),
    ];
    if (!start || !truth || !place) return;
    const travelled = distance(start, truth, axes);
    if (travelled === 0) return;
    for (const axis of axes) movement[axis] = (movement[axis] ?? 0) + distance(start, truth, [axis]);
    this.candidates.push({ ...address, travelled, error: distance(place.position, truth, axes) });
  }

  /** Loads the matches of the gaps that it picks again. Null if nobody moved. */
  async pick(
    recording: Recording,
    runner: PredictionRunner,
    figures: GapFigures[],
  ): Promise<Examples | null> {
    const { ahead, candidates, movement } = this;
    if (candidates.length === 0) return null;
    const { bestClassic } = figures.find((gap) => gap.ahead === ahead)!;
    // A player who stands still is easy to predict, and shows nothing.
    const least = quantile(
      candidates.map(({ travelled }) => travelled),
      0.25,
      'lower',
    )!;
    const moving = candidates.filter(({ travelled }) => travelled >= least).sort((a, b) => a.error - b.error);
    const picked = new Map(
      PERCENTILES.map((percentile) => [moving[lowerRank(moving.length, percentile / 100)]!, percentile]),
    );
    const axes = this.axes
      .toSorted((a, b) => movement[b]! - movement[a]!)
      .slice(0, 2)
      .sort((a, b) => a - b);

    const gaps: ExampleGap[] = [];
    for (const entry of recording.matches) {
      const own = [...picked].filter(([{ match }]) => match === entry.name);
      if (own.length === 0) continue;
      const tracks = await loadTracks(recording, entry, runner.twin);
      for (const [{ player, row, error }, percentile] of own) {
        const samplePoint = { track: tracks.find((track) => track.player === player)!, match: tracks, row };
        const past = runner.samples(this.pastSamplePoints(samplePoint));
        const [expected] = await runner.predictions(
          runner.scenes([samplePoint], steps(ahead), 'positions'),
          steps(ahead),
        );
        const sample = past.at(-1)!;
        const about = { percentile, match: entry.name, player, tick: sample.tick, twinError: error };
        gaps.push({ ...about, ...this.trace(sample, expected!.path, past, axes, bestClassic) });
      }
    }
    const names = runner.twin.format.columns
      .filter(({ kind }) => kind === 'position')
      .map(({ name }) => name);
    gaps.sort((a, b) => a.percentile - b.percentile);
    return { ahead, axes: axes.map((axis) => names[axis]!), bestClassic, candidates: moving.length, gaps };
  }

  /** Rows from about half a gap's length before the spot, up to it. */
  private pastSamplePoints(samplePoint: SamplePoint): SamplePoint[] {
    const [{ ticks }, row] = [samplePoint.track, samplePoint.row];
    let first = row;
    while (first > 0 && ticks[row]! - ticks[first]! < this.ahead / 2) first--;
    return steps(row - first).map((step) => ({ ...samplePoint, row: first + step }));
  }

  private trace(
    sample: GapSample,
    path: PredictedPath,
    past: GapSample[],
    axes: number[],
    bestClassic: ClassicMethod,
  ): Omit<ExampleGap, 'percentile' | 'match' | 'player' | 'tick' | 'twinError'> {
    const point = (ahead: number, position: number[] | undefined): PathPoint[] =>
      position ? [{ ahead, position: axes.map((axis) => position[axis]!) }] : [];
    const heard = (at: GapSample): number[] | undefined => at.classicPosition('hold', 1);
    const line = (positionAt: (ahead: number) => number[] | undefined): PathPoint[] =>
      steps(this.ahead).flatMap((ahead) => point(ahead, ahead === 0 ? heard(sample) : positionAt(ahead)));
    const errorOf = (method: ClassicMethod): number =>
      distance(sample.classicPosition(method, this.ahead)!, sample.truePosition(this.ahead)!, this.axes);
    return {
      linearError: errorOf('linear'),
      classicError: errorOf(bestClassic),
      radius: path(this.ahead)?.radius ?? null,
      past: past.flatMap((earlier) => point(earlier.tick - sample.tick, heard(earlier))),
      truth: line((ahead) => sample.truePosition(ahead)),
      twin: line((ahead) => path(ahead)?.position),
      linear: line((ahead) => sample.classicPosition('linear', ahead)),
      classic: line((ahead) => sample.classicPosition(bestClassic, ahead)),
    };
  }
}

/** Whole numbers from 0 to `last`, thinned to what a small chart can show. */
function steps(last: number): number[] {
  const count = Math.min(last, MAX_STEPS);
  return Array.from({ length: count + 1 }, (_, step) => Math.round((step * last) / Math.max(1, count)));
}
