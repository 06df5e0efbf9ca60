/**
 * For each player, the client that controls it. This is plain data, so that it can go into a snapshot. `heardTick` is
 * the tick at which that client last sent input, and is a stored key.
 */
export type Seats = Map<number, { client: number; heardTick: number }>;

/**
 * A seat is vacant after this long without input, so a client that reconnects under another id gets its player back.
 */
const VACANT_AFTER_TICKS = 300;

export function hasOwnSeat(seats: Seats, client: number): boolean {
  return seats.get(client)?.client === client;
}

/**
 * Decides whether a client may send input for a player. The client with the player's own id always may. Another
 * client may if the seat is free, or if the seat is vacant and the client has no player of its own. The result is
 * `kept` if the client already held the seat, and `taken` if the seat has just passed to it.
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

/** The player who is held responsible for what a client sends. */
export function playerOf(seats: Seats, client: number): number | undefined {
  if (hasOwnSeat(seats, client)) return client;
  for (const [player, seat] of seats) if (seat.client === client) return player;
  return undefined;
}
