import type { AcceptedRequest } from '../ticks/tick-counter.js';
import type { LiveMatch } from './live-match.js';
import type { RequestRow, RequestRowReader } from './read-request.js';

/** Hears what a step does to its match, in order. */
export interface RowListener {
  onRow(row: RequestRow, tick: number): void;
  onLeft(players: string[]): void;
}

/** Adds a request's rows to a match, and takes out those who left. Gives the places of the rows that were of no use. */
export function applyRequest(
  match: LiveMatch,
  { request, tick, isLate }: AcceptedRequest,
  rows: RequestRow[],
  reader: RequestRowReader,
  listener?: RowListener,
): number[] {
  const named = new Set(request.left?.map(String));
  // Word of a departure may come twice, and must not then take out the id's next holder.
  const leaving = new Set([...named].filter((player) => match.leftTickOf(player) < tick));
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
    const isLeavers = rowTick < leftTick || (rowTick === leftTick && (isLate || named.has(player)));
    if (row.age === 0 && leaving.has(player) && match.isFromNewPlayer(player, tick, cells)) {
      leaving.delete(player);
      leave([player]);
    }
    if (!isLeavers && match.add(row, rowTick, cells)) listener?.onRow(row, rowTick);
    else ignored.push(row.at);
  }
  if (leaving.size > 0) leave([...leaving]);
  return ignored;
}
