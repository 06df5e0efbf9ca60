import { lowerRank, quantile } from '../../../netcode/quantile.js';
import { positionColumns } from '../../game/layout.js';
import type { Recording } from '../../recordings/recording.js';
import type { ClassicMethod } from '../../twin/classic/dead-reckoning.js';
import type { SamplePoint } from '../../twin/history/track.js';
import { loadTracks } from '../batches.js';
import type { ExampleGap, Examples, GapFigures, PathPoint } from '../result.js';
import type { GapSample } from './gap-sample.js';
import { distance } from './position-errors.js';
import type { PredictedPath, PredictionRunner } from './prediction-runner.js';

interface RowAddress {
  match: string;
  player: string;
  row: number;
}

interface Candidate extends RowAddress {
  error: number;
  travelled: number;
}

type ExamplePaths = Omit<ExampleGap, 'percentile' | 'match' | 'player' | 'tick' | 'twinError'>;

const PERCENTILES = [10, 30, 50, 70, 90, 99];
const MAX_STEPS = 30;

/** Whole numbers from 0 to `last`, thinned to as many as a small chart can show. */
function evenSteps(last: number): number[] {
  const count = Math.min(last, MAX_STEPS);
  return Array.from({ length: count + 1 }, (_, step) => Math.round((step * last) / Math.max(1, count)));
}

/** Picks a few gaps of one length for the report to draw, at fixed percentiles of the twin's error among moving players. */
export class ExamplePicker {
  private readonly candidates: Candidate[] = [];
  /** How far the candidates moved along each axis in all. */
  private readonly movementByAxis: number[] = [];

  constructor(
    private readonly ahead: number,
    private readonly axes: number[],
  ) {}

  add(address: RowAddress, sample: GapSample, path: PredictedPath): void {
    const { ahead, axes, movementByAxis } = this;
    const start = sample.classicPosition('hold', ahead);
    const truth = sample.truePosition(ahead);
    const predicted = path(ahead);
    if (!start || !truth || !predicted) return;
    const travelled = distance(start, truth, axes);
    if (travelled === 0) return;
    for (const axis of axes)
      movementByAxis[axis] = (movementByAxis[axis] ?? 0) + distance(start, truth, [axis]);
    this.candidates.push({ ...address, travelled, error: distance(predicted.position, truth, axes) });
  }

  /** Picks the gaps and loads their matches again to trace the paths. Returns null if nobody moved. */
  async pick(
    recording: Recording,
    runner: PredictionRunner,
    figures: GapFigures[],
  ): Promise<Examples | null> {
    const { ahead } = this;
    if (this.candidates.length === 0) return null;
    const { bestClassic } = figures.find((gap) => gap.ahead === ahead)!;
    const moving = this.movingCandidates().sort((a, b) => a.error - b.error);
    const picked = new Map(
      PERCENTILES.map((percentile) => [moving[lowerRank(moving.length, percentile / 100)]!, percentile]),
    );
    const shownAxes = this.shownAxes();

    const gaps: ExampleGap[] = [];
    for (const entry of recording.matches) {
      const inMatch = [...picked].filter(([{ match }]) => match === entry.name);
      if (inMatch.length === 0) continue;
      const tracks = await loadTracks(recording, entry, runner.twin);
      for (const [{ match, player, row, error }, percentile] of inMatch) {
        const track = tracks.find((each) => each.player === player)!;
        const paths = await this.tracePaths(runner, { track, match: tracks, row }, shownAxes, bestClassic);
        gaps.push({ percentile, match, player, tick: track.ticks[row]!, twinError: error, ...paths });
      }
    }
    gaps.sort((a, b) => a.percentile - b.percentile);
    const names = positionColumns(runner.twin.format.layout);
    return {
      ahead,
      axes: shownAxes.map((axis) => names[axis]!),
      bestClassic,
      candidates: moving.length,
      gaps,
    };
  }

  /** Leaves out the quarter that moved least. A player who nearly stands still is easy to predict, and shows nothing. */
  private movingCandidates(): Candidate[] {
    const distances = this.candidates.map(({ travelled }) => travelled);
    const minDistance = quantile(distances, 0.25, 'lower')!;
    return this.candidates.filter(({ travelled }) => travelled >= minDistance);
  }

  /** The two axes with the most movement, in their usual order. */
  private shownAxes(): number[] {
    return this.axes
      .toSorted((a, b) => this.movementByAxis[b]! - this.movementByAxis[a]!)
      .slice(0, 2)
      .sort((a, b) => a - b);
  }

  /** The rows from about half a gap's length before the gap's start, up to and including it. */
  private pastSamplePoints(start: SamplePoint): SamplePoint[] {
    const { ticks } = start.track;
    let first = start.row;
    while (first > 0 && ticks[start.row]! - ticks[first]! < this.ahead / 2) first--;
    return evenSteps(start.row - first).map((step) => ({ ...start, row: first + step }));
  }

  private async tracePaths(
    runner: PredictionRunner,
    start: SamplePoint,
    shownAxes: number[],
    bestClassic: ClassicMethod,
  ): Promise<ExamplePaths> {
    const steps = evenSteps(this.ahead);
    const past = runner.samples(this.pastSamplePoints(start));
    const sample = past.at(-1)!;
    const [prediction] = await runner.predictions(runner.scenes([start], steps, 'positions'), steps);
    const { path } = prediction!;

    const toPoint = (ahead: number, position: number[] | undefined): PathPoint[] =>
      position ? [{ ahead, position: shownAxes.map((axis) => position[axis]!) }] : [];
    const lastKnown = (of: GapSample): number[] | undefined => of.classicPosition('hold', 1);
    const toLine = (positionAt: (ahead: number) => number[] | undefined): PathPoint[] =>
      steps.flatMap((ahead) => toPoint(ahead, ahead === 0 ? lastKnown(sample) : positionAt(ahead)));
    const errorOf = (method: ClassicMethod): number =>
      distance(sample.classicPosition(method, this.ahead)!, sample.truePosition(this.ahead)!, this.axes);
    return {
      linearError: errorOf('linear'),
      classicError: errorOf(bestClassic),
      radius: path(this.ahead)?.radius ?? null,
      past: past.flatMap((earlier) => toPoint(earlier.tick - sample.tick, lastKnown(earlier))),
      truth: toLine((ahead) => sample.truePosition(ahead)),
      twin: toLine((ahead) => path(ahead)?.position),
      linear: toLine((ahead) => sample.classicPosition('linear', ahead)),
      classic: toLine((ahead) => sample.classicPosition(bestClassic, ahead)),
    };
  }
}
