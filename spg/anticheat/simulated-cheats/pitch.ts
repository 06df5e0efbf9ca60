// Finds how a game logs pitch, so that a simulated aimbot can set it.
import { quantile } from '../../../netcode/quantile.js';
import type { ColumnSpec } from '../../game/columns.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint } from '../../twin/history/track.js';
import { DEGREES_IN_RADIAN, wrapDegrees } from '../aim/view-geometry.js';

/** A pitch of `p` looks `sense * (p * degreesPerUnit - zero)` degrees above the horizon. */
export interface PitchConvention {
  column: number;
  degreesPerUnit: number;
  zero: number;
  sense: number;
  /** How far the point that players aim at is above their eyes, if both stand equally high. */
  aimHeight: number;
}

/** Where a target is, as seen from a player. */
export interface Offset {
  distance: number;
  rise: number;
}

/** A moment at which a player's yaw pointed at another player. */
export interface AimedPoint extends Offset {
  point: SamplePoint;
}

const PITCH_NAME = /pitch/i;
const MIN_AIMED_POINTS = 30;
/** A convention is believed if it leaves at most this share of the error that a fixed pitch would. */
const MAX_ERROR_SHARE = 0.9;
/** Level is at 0, or a quarter of a turn from it if pitch is counted from straight up or down. */
const ZERO_STEP = 90;

export function pitchOnto(pitch: PitchConvention, { distance, rise }: Offset): number {
  return pitch.zero + pitch.sense * Math.atan2(rise + pitch.aimHeight, distance) * DEGREES_IN_RADIAN;
}

function median(values: number[]): number {
  return quantile(values.filter(Number.isFinite), 0.5) ?? NaN;
}

/** Both senses of a column, with the zero and the unit that its values suggest. */
function conventionsOf(format: RowFormat, spec: ColumnSpec, points: SamplePoint[]): PitchConvention[] {
  const values = points.map((point) => cellOf(format, point, spec.at));
  const isRadians = values.every((value) => !(Math.abs(value) > Math.PI));
  const degreesPerUnit = spec.kind === 'angle' ? 360 / spec.period : isRadians ? DEGREES_IN_RADIAN : 1;
  const zero =
    ZERO_STEP * Math.round(median(values.map((value) => wrapDegrees(value * degreesPerUnit))) / ZERO_STEP);
  return [1, -1].map((sense) => ({ column: spec.at, degreesPerUnit, zero, sense, aimHeight: 0 }));
}

/** Fits the height of aim, and says what share of a fixed pitch's error the convention then leaves. */
function fitToAim(
  format: RowFormat,
  guess: PitchConvention,
  aimed: AimedPoint[],
): { pitch: PitchConvention; errorShare: number } {
  const { column, degreesPerUnit, zero, sense } = guess;
  const tilts = aimed.map(({ point }) => wrapDegrees(cellOf(format, point, column) * degreesPerUnit - zero));
  const aimHeight = median(
    aimed.map(
      ({ distance, rise }, at) => distance * Math.tan((sense * tilts[at]!) / DEGREES_IN_RADIAN) - rise,
    ),
  );
  const pitch = { ...guess, aimHeight };
  // On level ground both senses fit, so the errors of the points at other heights must count too.
  const errorOf = (errors: number[]): number =>
    quantile(errors.filter(Number.isFinite).map(Math.abs), 0.75) ?? NaN;
  const error = errorOf(aimed.map((offset, at) => zero + tilts[at]! - pitchOnto(pitch, offset)));
  const usualTilt = median(tilts);
  return { pitch, errorShare: error / errorOf(tilts.map((tilt) => tilt - usualTilt)) };
}

/** The pitch that best follows the targets, or else the column with its name. Returns undefined if there is neither. */
export function findPitch(
  format: RowFormat,
  yaw: number,
  points: SamplePoint[],
  aimed: AimedPoint[],
): PitchConvention | undefined {
  const guesses = format.columns
    .filter(({ kind, at }) => at !== yaw && ['angle', 'number', 'analogue'].includes(kind))
    .flatMap((spec) => conventionsOf(format, spec, points));
  const named = guesses.filter(({ column }) => PITCH_NAME.test(format.columns[column]!.name));
  const [best] = (aimed.length < MIN_AIMED_POINTS ? [] : named.length > 0 ? named : guesses)
    .map((guess) => fitToAim(format, guess, aimed))
    .filter(({ errorShare }) => Number.isFinite(errorShare))
    .sort((a, b) => a.errorShare - b.errorShare);
  if (best && best.errorShare <= MAX_ERROR_SHARE) return best.pitch;
  return named.find(
    ({ column, sense }) => !best || (column === best.pitch.column && sense === best.pitch.sense),
  );
}
