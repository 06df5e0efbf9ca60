import { change, type ColumnSpec } from '../../../game/columns.js';
import { mean } from '../../../statistics.js';
import { transformVector } from '../../features/extractor.js';
import type { MirrorSymmetry, ReferenceFrame } from '../../features/view.js';
import type { RowFormat } from '../../history/row-format.js';
import { cellOf, rowAt, type SamplePoint } from '../../history/track.js';
import { trueMove } from '../../history/truth.js';
import { correlation, varianceBetweenGroups } from './association.js';
import { sampleMotion } from './motion-sample.js';

/** An axis is symmetric if its `asymmetry` is below this. */
const MAX_ASYMMETRY = 0.35;
/** A column tells left from right if its correlation with sideways motion is above this. */
const MIN_SIDEWAYS_CORRELATION = 0.08;
/** A category with more values than this is never taken to tell left from right. */
const MAX_SIDED_VALUES = 16;
/** The index of the horizon over which moves are compared, and that of the lag over which an angle's turn is taken. */
const MOVE_HORIZON = 4;
const TURN_LAG = 3;

/** A player's true move in the frame, and its residual to linear dead reckoning. */
interface MoveSample {
  samplePoint: SamplePoint;
  move: Float64Array;
  residual: Float64Array;
}

const MEASURES = ['move', 'residual'] as const;

/** Compresses large values, so that teleports do not decide the result. */
function signedSqrt(value: number): number {
  return Math.sign(value) * Math.sqrt(Math.abs(value));
}

function sampleMoves(format: RowFormat, frame: ReferenceFrame, samplePoints: SamplePoint[]): MoveSample[] {
  const gap = format.timing.horizons[MOVE_HORIZON]!;
  const { view, features, samples } = sampleMotion(format, frame, samplePoints);
  return samples.flatMap(({ samplePoint, velocity }, scene) => {
    const move = new Float64Array(format.axes.length);
    if (!trueMove(format, samplePoint, gap, move)) return [];
    transformVector(view, features, scene, move, 'own');
    if (!move.every(Number.isFinite)) return [];
    const residual = move.map((value, axis) => value - velocity[axis]! * gap);
    return { samplePoint, move: move.map(signedSqrt), residual: residual.map(signedSqrt) };
  });
}

/** How far the distribution of some values is from its mirror image, as a share of their mean size. */
function asymmetry(values: number[]): number {
  const sorted = Float64Array.from(values).sort();
  const differences = Array.from(sorted, (value, at) => Math.abs(value + sorted[sorted.length - 1 - at]!));
  return mean(differences) / mean(values.map(Math.abs));
}

/** A jump goes up as fast as it comes down, so the residual must be symmetric as well as the move. */
function axisAsymmetry(moves: MoveSample[], axis: number): number {
  return Math.max(...MEASURES.map((measure) => asymmetry(moves.map((sample) => sample[measure][axis]!))));
}

/** A column's value, or for an angle the direction in which it has lately turned. */
function sideIndicator(format: RowFormat, samplePoint: SamplePoint, spec: ColumnSpec): number {
  const value = cellOf(format, samplePoint, spec.at);
  if (spec.kind !== 'angle') return value;
  const { track, row } = samplePoint;
  const earlierRow = Math.max(0, rowAt(track, track.ticks[row]! - format.timing.lags[TURN_LAG]!));
  return Math.sign(change(spec, cellOf(format, { ...samplePoint, row: earlierRow }, spec.at), value));
}

/** A skidding car steers one way and slides the other, so a column may go with either the move or its residual. */
function tellsLeftFromRight(format: RowFormat, moves: MoveSample[], axis: number, spec: ColumnSpec): boolean {
  if (spec.kind === 'position') return false;
  const isCategory = spec.kind === 'category';
  if (isCategory && format.profile.vocabularies[spec.at]!.length > MAX_SIDED_VALUES) return false;
  return MEASURES.some((measure) => {
    const pairs = moves
      .map((sample): [number, number] => [
        sideIndicator(format, sample.samplePoint, spec),
        sample[measure][axis]!,
      ])
      .filter(([value]) => !Number.isNaN(value));
    const strength = isCategory ? Math.sqrt(varianceBetweenGroups(pairs)) : Math.abs(correlation(pairs));
    return strength > MIN_SIDEWAYS_CORRELATION;
  });
}

/**
 * Finds the axis along which the game is most symmetric, if there is one. A mistake here costs little, because a
 * feature tells the networks which samples are mirrored, and at inference none is.
 */
export function findMirror(
  format: RowFormat,
  frame: ReferenceFrame,
  samplePoints: SamplePoint[],
): MirrorSymmetry | null {
  const moves = sampleMoves(format, frame, samplePoints);
  const candidateAxes = frame.kind === 'world' ? [...format.axes.keys()] : [frame.plane[1]];
  const [best] = candidateAxes
    .map((axis) => ({ axis, score: axisAsymmetry(moves, axis) }))
    .filter(({ score }) => score < MAX_ASYMMETRY)
    .sort((a, b) => a.score - b.score);
  if (!best) return null;
  const sided = format.columns.filter((spec) => tellsLeftFromRight(format, moves, best.axis, spec));
  return { axis: best.axis, sided: sided.map(({ at }) => at) };
}
