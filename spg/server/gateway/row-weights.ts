// How much each row that a player may see matters to them.
import { positionsOf, type TablePart } from '../../game/interest.js';

/** The furthest rows are sent at least this share as often as the nearest. */
export const MIN_WEIGHT = 1 / 64;
/** The weight halves over about the nearest half of this many rows, whatever the map's units are. */
const NEAR_ROWS = 16;

/** A row that has no position, or that the player owns, counts as being where the player is. */
function addSquaredDistances(
  sums: Float32Array,
  { table, rows }: TablePart,
  axes: readonly string[],
  player: number,
  centre: number[],
): void {
  positionsOf(table, axes)?.forEach((values, axis) => {
    const from = centre[axis]!;
    for (let at = 0; at < rows.length; at++) {
      const distance = values[rows[at]!]! - from;
      sums[at]! += distance * distance;
    }
  });
  const owners = table.columns.find(({ name }) => name === 'owner')?.values;
  if (owners) for (let at = 0; at < rows.length; at++) if (owners[rows[at]!] === player) sums[at] = 0;
}

/** A weight from `MIN_WEIGHT` to 1 for each row, table after table. The first table holds the actors. */
export function rowWeights(
  parts: TablePart[],
  axes: readonly string[],
  player: number,
  ownRow: number,
): Float32Array {
  const values = new Float32Array(parts.reduce((count, { rows }) => count + rows.length, 0));
  const centre = positionsOf(parts[0]!.table, axes)?.map((positions) => positions[ownRow] ?? 0) ?? [];
  let start = 0;
  for (const part of parts) {
    addSquaredDistances(values.subarray(start), part, axes, player, centre);
    start += part.rows.length;
  }
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at]!;
  const scale = (NEAR_ROWS * sum) / values.length ** 2;
  for (let at = 0; at < values.length; at++) {
    // A weight that is not a number fails the comparison, as when all rows are in one place.
    const weight = scale / (scale + values[at]!);
    values[at] = weight > MIN_WEIGHT ? weight : MIN_WEIGHT;
  }
  return values;
}
