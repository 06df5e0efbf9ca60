import { HISTORY_UPDATES, type PositionUpdate } from '../../../netcode/dead-reckoning.js';
import { sinceLastTeleport } from '../../../netcode/teleports.js';
import { isFiniteUpdate } from '../../../netcode/vectors.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint } from '../../twin/history/track.js';

/**
 * A request may list an id in `left` and also have a row for it. That row is the departing player's last,
 * unless they could not have moved there from `latest`: then a new player has reused the id.
 */
export function isFromNewPlayer(format: RowFormat, latest: SamplePoint, update: PositionUpdate): boolean {
  const updates: PositionUpdate[] = [];
  for (let row = Math.max(0, latest.row - HISTORY_UPDATES); row <= latest.row; row++) {
    const position = format.axes.map((axis) => cellOf(format, { ...latest, row }, axis));
    updates.push({ time: latest.track.ticks[row]!, position });
  }
  const last = updates.at(-1)!;
  if (!isFiniteUpdate(update) || !isFiniteUpdate(last) || update.time < last.time) return false;
  if (update.time === last.time) return update.position.some((value, axis) => value !== last.position[axis]);
  // If the step to this update is a teleport, it is the only update since the last one.
  return sinceLastTeleport([...updates.filter(isFiniteUpdate), update]).length === 1;
}
