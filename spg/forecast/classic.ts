import type { ClassicMethod, ClassicTuning } from './forecast.js';
import type { RowFormat } from './row-format.js';
import { heardAt, type Spot } from './track.js';

/** What runs before any training. */
export const UNTUNED: ClassicTuning = {
  linear: { velocityTicks: 1 },
  quadratic: { velocityTicks: 1 },
  damped: { velocityTicks: 1, gain: 1, halfLifeTicks: 30 },
};

/** How far a velocity of 1 carries in so many ticks, if it halves in `halfLifeTicks`. */
export function fadingReach(ticks: number, halfLifeTicks: number): number {
  const rate = Math.LN2 / halfLifeTicks;
  return -Math.expm1(-rate * ticks) / rate;
}

/** The latest row at least `ticks` before `row`, or else the earliest since `start` with no long gap after it. */
function earlierRow(
  format: RowFormat,
  { track }: Spot,
  row: number,
  axis: number,
  ticks: number,
  start: number,
): number {
  const now = heardAt(format, track, row, axis);
  let at = row;
  for (let tick = now; at > 0 && now - tick < ticks; at--) {
    const before = heardAt(format, track, at - 1, axis);
    if (before < start || tick - before > format.timing.maxGap) break;
    tick = before;
  }
  return at;
}

/**
 * Dead reckoning, as `deadReckon` of the netcode library does it, on rows at least `velocityTicks` apart.
 * Linear and quadratic are the textbook's. Damped also knows a teleport when it sees one.
 */
export function classicPosition(
  format: RowFormat,
  spot: Spot,
  method: ClassicMethod,
  tuning: ClassicTuning,
  ahead: number,
): number[] | undefined {
  const { track, row } = spot;
  const { width, axes, runAt, timing } = format;
  const position = axes.map((column, axis) => {
    const valueAt = (at: number): number => track.cells[at * width + column]!;
    const tickAt = (at: number): number => heardAt(format, track, at, axis);
    const stale = track.ticks[row]! - tickAt(row);
    if (method === 'hold' || stale > timing.maxGap) return valueAt(row);
    const { velocityTicks } = tuning[method];
    const start = method === 'damped' ? track.ticks[row]! - track.cells[row * width + runAt]! : -Infinity;
    const slope = (from: number, to: number): number =>
      (valueAt(to) - valueAt(from)) / (tickAt(to) - tickAt(from));
    const previous = earlierRow(format, spot, row, axis, velocityTicks, start);
    const velocity = slope(previous, row) || 0;
    const ticks = ahead + stale;
    if (method === 'linear') return valueAt(row) + velocity * ticks;
    if (method === 'damped')
      return valueAt(row) + velocity * tuning.damped.gain * fadingReach(ticks, tuning.damped.halfLifeTicks);
    const before = slope(earlierRow(format, spot, previous, axis, velocityTicks, start), previous);
    const acceleration = (velocity - before) / (tickAt(row) - tickAt(previous)) || 0;
    return valueAt(row) + (velocity + (acceleration * ticks) / 2) * ticks;
  });
  return position.length === 0 || position.some(Number.isNaN) ? undefined : position;
}
