// The velocity that a game logs beside its positions.
import { quantile } from '../../../netcode/quantile.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import { apply, type Expression } from '../features/expression.js';
import type { RowWindow } from '../features/window.js';
import type { RowFormat } from '../history/row-format.js';
import { findSeries } from '../scenes.js';
import { TELEPORT_RATIO } from './teleports.js';

/** The velocity along one axis, in units a tick: `scale` times a column, and times the sine or cosine of a heading. */
export interface VelocitySource {
  axis: string;
  column: string;
  scale: number;
  heading?: { column: string; projection: 'sin' | 'cos' };
}

/** Motion and logged velocity are compared over so many steps, which evens out rounding and an unsteady clock. */
export const SPAN_STEPS = 6;
/** A measured scale this near to one of a second or a tick is that one. */
const SCALE_TOLERANCE = 0.05;
/** With no model: how many spans are looked at, how many bear out an unusual scale, and by what share they may miss. */
const CONFIRMING = { mostSpans: 24, fewestSpans: 8, miss: 0.2 };
/** A step contradicts a logged velocity that it is so many times as fast as. So many steps of motion outweigh the log. */
const CONTRADICTING = { ratio: 2, outweighingSteps: 3 };
const POSITION_WORD = /position|pos|location|loc|coord/;
const VELOCITY_WORD = '(velocity|vel|linvel|speed|v|d)';

function radiansPerUnit({ columns }: RowFormat, heading: string): number {
  return (2 * Math.PI) / findSeries(columns, heading)!.period;
}

/** At the newest row. */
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

/** Gives a source's value before scaling, at a place in the scenes' own window. */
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

/** Gives the part of a heading that lies along an axis, at a place in the scenes' own window. */
export function direction(
  format: RowFormat,
  { own }: Scenes,
  { column, projection }: NonNullable<VelocitySource['heading']>,
): (at: number) => number {
  const [angles, radians] = [findSeries(own.columns, column)!.values, radiansPerUnit(format, column)];
  return (at) => Math[projection](angles[at]! * radians);
}

/** The mean velocity along an axis, over so many steps back from a place in the window. */
export function meanMotion({ own }: Scenes, axis: string, at: number, steps: number): number {
  const { values } = findSeries(own.columns, axis)!;
  return (values[at]! - values[at + steps]!) / (own.ticksBack[at + steps]! - own.ticksBack[at]!);
}

/** The mean of a logged value over the same steps. */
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

/** The scale of units a second or a tick that a measured one is near, if any. */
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

/** The sources that a layout's names make plain, with a scale of 1. */
export function sourcesByName({ columns, axes }: RowFormat): VelocitySource[] {
  return axes.flatMap((at) => {
    const axis = columns[at]!.name;
    const named = columns.filter(({ kind, name }) => kind === 'number' && isVelocityName(name, axis));
    return named.length === 1 ? { axis, column: named[0]!.name, scale: 1 } : [];
  });
}

/** The scale with which one scene's own rows bear its named sources out. NaN if there is none. */
export function confirmedScale(
  format: RowFormat,
  scenes: Scenes,
  scene: number,
  sources: VelocitySource[],
): number {
  const { length, ticksBack } = scenes.own;
  const newest = scene * length;
  const mostRows = Math.min(length, CONFIRMING.mostSpans + SPAN_STEPS);
  let rows = 1;
  while (rows < mostRows && !Number.isNaN(ticksBack[newest + rows])) rows++;
  const steps = Math.min(SPAN_STEPS, rows - 1);
  const readers = sources.map((source) => unscaledVelocity(format, scenes, source));

  const spans = Array.from({ length: rows - steps }, (_, row) => ({
    moved: sources.map(({ axis }) => meanMotion(scenes, axis, newest + row, steps)),
    logged: readers.map((valueAt) => meanLogged(scenes, valueAt, newest + row, steps)),
  })).filter(({ moved, logged }) => Math.hypot(...moved) > 0 && Math.hypot(...logged) >= 0);
  const ratios = spans.map(({ moved, logged }) => Math.hypot(...moved) / Math.hypot(...logged));
  const measured = quantile(ratios, 0.5) ?? NaN;
  const scale =
    snapToStandardScale(format, measured) ?? (spans.length >= CONFIRMING.fewestSpans ? measured : NaN);
  const agreeing = spans.filter(({ moved, logged }) => {
    const miss = Math.hypot(...moved.map((value, axis) => value - scale * logged[axis]!));
    return miss <= CONFIRMING.miss * Math.hypot(...moved);
  });
  const fastest = Math.max(...agreeing.map(({ moved }) => Math.hypot(...moved)));
  const isWild = scale * Math.hypot(...readers.map((valueAt) => valueAt(newest))) > TELEPORT_RATIO * fastest;
  return 2 * agreeing.length > spans.length && !isWild ? scale : NaN;
}

/**
 * Whether a scene's last step is too fast for its named sources, even in units a tick, and too little other motion
 * shows that they are wrong. The player then teleported or has stopped.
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
