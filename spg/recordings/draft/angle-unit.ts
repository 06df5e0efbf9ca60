// Tells the unit of an angle that never wraps round, from how it turns with the direction of travel.
import type { MatchEntry } from '../recording.js';

/** This many moves settle it. */
const ENOUGH_MOVES = 20_000;
/** Radians must fit this well, on a scale from 0 to 1, and so much better than degrees. */
const FIT = { least: 0.5, margin: 0.2 };

/** The number of moves if the angle keeps one offset from the direction of travel, and near 0 if they are unrelated. */
function agreement(angles: Float64Array, directions: Float64Array, radiansPerUnit: number): number {
  const lengths = [radiansPerUnit, -radiansPerUnit].map((scale) => {
    const offsets = directions
      .map((direction, at) => angles[at]! * scale - direction)
      .filter(Number.isFinite);
    const sum = (of: (offset: number) => number): number =>
      offsets.reduce((total, offset) => total + of(offset), 0);
    return Math.hypot(sum(Math.cos), sum(Math.sin));
  });
  return Math.max(...lengths);
}

/** Those of `columns` that follow the travel in the plane of two `axes` as radians would. All are places of columns. */
export async function columnsInRadians(
  matches: MatchEntry[],
  columns: number[],
  axes: number[],
): Promise<number[]> {
  if (columns.length === 0 || axes.length < 2) return [];
  const fits = columns.map((column) => ({ column, radians: 0, degrees: 0 }));
  let moves = 0;
  for (const match of matches) {
    if (moves >= ENOUGH_MOVES) break;
    for (const player of (await match.load()).players) {
      const [xs, ys] = [player.columns[axes[0]!]!, player.columns[axes[1]!]!];
      const directions = xs.slice(1, ENOUGH_MOVES).map((x, at) => {
        const [dx, dy] = [x - xs[at]!, ys[at + 1]! - ys[at]!];
        return dx === 0 && dy === 0 ? NaN : Math.atan2(dy, dx);
      });
      moves += directions.filter(Number.isFinite).length;
      for (const fit of fits) {
        fit.radians += agreement(player.columns[fit.column]!, directions, 1);
        fit.degrees += agreement(player.columns[fit.column]!, directions, Math.PI / 180);
      }
    }
  }
  return fits
    .filter(({ radians, degrees }) => radians > Math.max(FIT.least * moves, degrees + FIT.margin * moves))
    .map(({ column }) => column);
}
