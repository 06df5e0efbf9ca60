import type { AcceptedRequest } from '../ticks/tick-counter.js';
import type { LiveMatch } from './live-match.js';
import type { RequestRow, RequestRowReader } from './read-request.js';

/** Is told, in order, what a request does to its match. */
export interface RowListener {
  onRow(row: RequestRow, tick: number): void;
  onLeft(players: string[]): void;
}

/**
 * Adds a request's rows to a match, and removes the players who left. Returns the indexes of the rows that it
 * ignored.
 */
export function applyRequest(
  match: LiveMatch,
  { request, tick, isLate }: AcceptedRequest,
  rows: RequestRow[],
  reader: RequestRowReader,
  listener?: RowListener,
): number[] {
  const reportedLeft = request.left && new Set(request.left.map(String));
  // A departure may be reported twice, and the repeat must not remove the next player with that id.
  const leaving =
    reportedLeft && new Set([...reportedLeft].filter((player) => match.leftTickOf(player) < tick));
  const leave = (players: string[]): void => {
    match.leave(players, tick);
    listener?.onLeft(players);
  };
  const ignored = [];
  for (const row of rows) {
    const { player } = row;
    const rowTick = tick - row.age;
    const cells = reader.cellsOf(row);
    const leftTick = match.leftTickOf(player);
    const isFromDepartedPlayer =
      rowTick < leftTick || (rowTick === leftTick && (isLate || reportedLeft?.has(player)));
    // If this row is already the next player's, the departure must take effect before it.
    if (row.age === 0 && leaving?.has(player) && match.isFromNewPlayer(player, tick, cells)) {
      leaving.delete(player);
      leave([player]);
    }
    if (!isFromDepartedPlayer && match.add(row, rowTick, cells)) listener?.onRow(row, rowTick);
    else ignored.push(row.at);
  }
  if (leaving && leaving.size > 0) leave([...leaving]);
  return ignored;
}
