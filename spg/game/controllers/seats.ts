/** Which client plays each player. It is plain data. */
export type Seats = Map<number, { client: number; heardTick: number }>;

/** A client that reconnects under another id gets its player back after so long. */
const VACANT_AFTER_TICKS = 300;

export function hasOwnSeat(seats: Seats, client: number): boolean {
  return seats.get(client)?.client === client;
}

/**
 * Whether a client may send for a player. The client of the same id always may. Another may if nobody has yet, or if
 * the holder has long been silent and it has no player of its own. `taken` says that the seat has just changed hands.
 */
export function claimSeat(
  seats: Seats,
  player: number,
  client: number,
  tick: number,
): 'kept' | 'taken' | 'refused' {
  const seat = seats.get(player);
  if (seat?.client === client) {
    seat.heardTick = tick;
    return 'kept';
  }
  const isHeld = seat && (hasOwnSeat(seats, client) || tick - seat.heardTick < VACANT_AFTER_TICKS);
  if (isHeld && client !== player) return 'refused';
  seats.set(player, { client, heardTick: tick });
  return 'taken';
}

/** Who answers for what a client sends. */
export function playerOf(seats: Seats, client: number): number | undefined {
  if (hasOwnSeat(seats, client)) return client;
  for (const [player, seat] of seats) if (seat.client === client) return player;
  return undefined;
}
