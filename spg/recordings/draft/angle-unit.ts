// Finds the unit of an angle that never wraps, from how it turns with the direction of travel.
import type { MatchEntry } from '../recording.js';

/** This many moves are enough to decide. */
const ENOUGH_MOVES = 20_000;
/** Radians must fit at least this well, on a scale from 0 to 1, and better than degrees by this margin. */
const RADIANS_FIT = { min: 0.5, margin: 0.2 };

/**
 * The resultant length of the offsets between the angle and the direction of travel, for either sense of rotation. It
 * equals the number of moves if the offset is constant, and is near 0 if the two are unrelated.
 */
function agreement(angles: Float64Array, directions: Float64Array, radiansPerUnit: number): number {
  const resultants = [radiansPerUnit, -radiansPerUnit].map((scale) => {
    const offsets = directions
      .map((direction, row) => angles[row]! * scale - direction)
      .filter(Number.isFinite);
    const sum = (project: (offset: number) => number): number =>
      offsets.reduce((total, offset) => total + project(offset), 0);
    return Math.hypot(sum(Math.cos), sum(Math.sin));
  });
  return Math.max(...resultants);
}

/** The direction of each move in radians, or NaN where the player stood still. */
function directionsOfTravel(xs: Float64Array, ys: Float64Array): Float64Array {
  return xs.slice(1, ENOUGH_MOVES).map((x, row) => {
    const dx = x - xs[row]!;
    const dy = ys[row + 1]! - ys[row]!;
    return dx === 0 && dy === 0 ? NaN : Math.atan2(dy, dx);
  });
}

/**
 * Returns those of `columns` that follow the travel in the plane of two `axes` as radians would. All are column
 * indexes.
 */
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
      const directions = directionsOfTravel(player.columns[axes[0]!]!, player.columns[axes[1]!]!);
      moves += directions.filter(Number.isFinite).length;
      for (const fit of fits) {
        fit.radians += agreement(player.columns[fit.column]!, directions, 1);
        fit.degrees += agreement(player.columns[fit.column]!, directions, Math.PI / 180);
      }
    }
  }
  return fits
    .filter(
      ({ radians, degrees }) =>
        radians > Math.max(RADIANS_FIT.min * moves, degrees + RADIANS_FIT.margin * moves),
    )
    .map(({ column }) => column);
}
