// Reads the velocity that some games log beside their positions. With no model, such columns are found by name and
// checked against each scene's own motion. Training finds them from the data, in training/find-velocity.ts.
import { quantile } from '../../../netcode/quantile.js';
import { TELEPORT_RATIO } from '../../../netcode/teleports.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import { apply, type Expression } from '../features/expression.js';
import type { RowWindow } from '../features/window.js';
import type { RowFormat } from '../history/row-format.js';
import { findSeries } from '../scenes.js';

/** Where the velocity along one axis is logged. In one tick, `axis` moves by `scale` times `column`. */
export interface VelocitySource {
  /** The name of the position column. */
  axis: string;
  /** The name of the column that holds the velocity, or a speed. */
  column: string;
  /** The factor that turns the column into units a tick. */
  scale: number;
  /** For a speed: the angle `column` whose `projection`, sine or cosine, it is also multiplied by. */
  heading?: { column: string; projection: 'sin' | 'cos' };
}

/**
 * Motion and logged velocity are compared over spans of this many steps, to even out rounding and an unsteady clock.
 */
export const SPAN_STEPS = 6;
/** A measured scale within this share of units a second, or of units a tick, is taken to be exactly that. */
const SCALE_TOLERANCE = 0.05;
/**
 * Confirming a velocity with no model: how many spans are checked, how many a non-standard scale needs, and the
 * relative error up to which a span agrees.
 */
const CONFIRMING = { maxSpans: 24, minSpans: 8, maxError: 0.2 };
/**
 * A step contradicts the logged velocity if it is `ratio` times as fast. From `outweighingSteps` steps of motion on,
 * the motion is believed and the log is not.
 */
const CONTRADICTING = { ratio: 2, outweighingSteps: 3 };
const POSITION_WORD = /position|pos|location|loc|coord/;
const VELOCITY_WORD = '(velocity|vel|linvel|speed|v|d)';

function radiansPerUnit({ columns }: RowFormat, heading: string): number {
  return (2 * Math.PI) / findSeries(columns, heading)!.period;
}

/** The logged velocity at the newest row, in units a tick. */
export function loggedVelocity(
  format: RowFormat,
  own: RowWindow,
  { column, scale, heading }: VelocitySource,
): Expression {
  const cell = (name: string): Expression => own.cell(findSeries(format.columns, name)!.at);
  const velocity = cell(column).mul(scale);
  if (!heading) return velocity;
  return velocity.mul(
    apply(heading.projection, cell(heading.column).mul(radiansPerUnit(format, heading.column))),
  );
}

/** Returns a reader of a source's value before scaling, by index into the scenes' own window. */
export function unscaledVelocity(
  format: RowFormat,
  scenes: Scenes,
  { column, heading }: Pick<VelocitySource, 'column' | 'heading'>,
): (at: number) => number {
  const { values } = findSeries(scenes.own.columns, column)!;
  if (!heading) return (at) => values[at]!;
  const directionAt = direction(format, scenes, heading);
  return (at) => values[at]! * directionAt(at);
}

/** Returns a reader of a heading's component along an axis, by index into the scenes' own window. */
export function direction(
  format: RowFormat,
  { own }: Scenes,
  { column, projection }: NonNullable<VelocitySource['heading']>,
): (at: number) => number {
  const angles = findSeries(own.columns, column)!.values;
  const radians = radiansPerUnit(format, column);
  return (at) => Math[projection](angles[at]! * radians);
}

/** The mean velocity along an axis, over `steps` steps back from an index into the window. */
export function meanMotion({ own }: Scenes, axis: string, at: number, steps: number): number {
  const { values } = findSeries(own.columns, axis)!;
  return (values[at]! - values[at + steps]!) / (own.ticksBack[at + steps]! - own.ticksBack[at]!);
}

/** The mean of a logged value over the same steps, by the trapezoid rule. */
export function meanLogged(
  { own: { ticksBack } }: Scenes,
  valueAt: (at: number) => number,
  at: number,
  steps: number,
): number {
  let area = 0;
  for (let row = at; row < at + steps; row++)
    area += ((valueAt(row) + valueAt(row + 1)) / 2) * (ticksBack[row + 1]! - ticksBack[row]!);
  return area / (ticksBack[at + steps]! - ticksBack[at]!);
}

/** The scale of units a second or units a tick, with either sign, if the measured scale is near one of those. */
export function snapToStandardScale({ layout }: RowFormat, measured: number): number | undefined {
  return [1, -1, 1 / layout.tickRate, -1 / layout.tickRate].find(
    (scale) => Math.abs(measured / scale - 1) <= SCALE_TOLERANCE,
  );
}

function wordsOf(name: string): string {
  return name
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();
}

/** Whether a name such as "vx", "vel_x" or "Player.LinearVelocityX" is that of the velocity of "x" or "pos_x". */
export function isVelocityName(name: string, axis: string): boolean {
  const rest = wordsOf(axis).replace(POSITION_WORD, ' ').trim();
  const direction = /\b[xyz012]\b/.exec(rest)?.[0] ?? rest;
  const words = wordsOf(name);
  const pairing = new RegExp(`(^| )(${VELOCITY_WORD} ?${direction}|${direction} ?${VELOCITY_WORD})( |$)`);
  return pairing.test(words) && !/\b(ang|rot)/.test(words);
}

/** A source for each axis that has exactly one column named like its velocity. Its scale is 1 until it is measured. */
export function sourcesByName({ columns, axes }: RowFormat): VelocitySource[] {
  return axes.flatMap((at) => {
    const axis = columns[at]!.name;
    const named = columns.filter(({ kind, name }) => kind === 'number' && isVelocityName(name, axis));
    return named.length === 1 ? { axis, column: named[0]!.name, scale: 1 } : [];
  });
}

/**
 * The scale at which the sources agree with most of a scene's motion. NaN if there is none, or if the newest logged
 * value is an outlier.
 */
export function confirmedScale(
  format: RowFormat,
  scenes: Scenes,
  scene: number,
  sources: VelocitySource[],
): number {
  const { length, ticksBack } = scenes.own;
  const newest = scene * length;
  const maxRows = Math.min(length, CONFIRMING.maxSpans + SPAN_STEPS);
  let rows = 1;
  while (rows < maxRows && !Number.isNaN(ticksBack[newest + rows])) rows++;
  const steps = Math.min(SPAN_STEPS, rows - 1);
  const readers = sources.map((source) => unscaledVelocity(format, scenes, source));

  const spans = Array.from({ length: rows - steps }, (_, row) => ({
    moved: sources.map(({ axis }) => meanMotion(scenes, axis, newest + row, steps)),
    logged: readers.map((valueAt) => meanLogged(scenes, valueAt, newest + row, steps)),
  })).filter(({ moved, logged }) => Math.hypot(...moved) > 0 && Math.hypot(...logged) >= 0);
  const ratios = spans.map(({ moved, logged }) => Math.hypot(...moved) / Math.hypot(...logged));
  const measured = quantile(ratios, 0.5) ?? NaN;
  const scale =
    snapToStandardScale(format, measured) ?? (spans.length >= CONFIRMING.minSpans ? measured : NaN);
  const agreeing = spans.filter(({ moved, logged }) => {
    const error = Math.hypot(...moved.map((value, axis) => value - scale * logged[axis]!));
    return error <= CONFIRMING.maxError * Math.hypot(...moved);
  });
  const fastest = Math.max(...agreeing.map(({ moved }) => Math.hypot(...moved)));
  const newestSpeed = scale * Math.hypot(...readers.map((valueAt) => valueAt(newest)));
  const isOutlier = newestSpeed > TELEPORT_RATIO * fastest;
  return 2 * agreeing.length > spans.length && !isOutlier ? scale : NaN;
}

/**
 * Whether a scene's last step is too fast for its logged velocity, even in units a tick, while there is too little
 * other motion to show that the log is wrong. The player has then teleported or stopped.
 */
export function contradictsLastStep(
  format: RowFormat,
  scenes: Scenes,
  scene: number,
  sources: VelocitySource[],
): boolean {
  const { length } = scenes.own;
  const newest = scene * length;
  const speedAt = (at: number): number =>
    Math.hypot(...sources.map(({ axis }) => meanMotion(scenes, axis, at, 1)));
  const logged = Math.hypot(...sources.map((source) => unscaledVelocity(format, scenes, source)(newest)));
  if (!(speedAt(newest) > CONTRADICTING.ratio * logged)) return false;
  const speeds = Array.from({ length: length - 1 }, (_, row) => speedAt(newest + row));
  return speeds.filter((speed) => speed > 0).length < CONTRADICTING.outweighingSteps;
}
