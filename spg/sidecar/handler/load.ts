/** How busy a replica is. It follows from the batches alone, so a replay finds the same. */
export interface Load {
  /** The players that it remembers, in all matches. */
  players: number;
  /** Whether it is crowded, and requests wait so long that optional work would make their replies late. */
  isBehind: boolean;
}

/** Up to this many players, a replica has time to do everything as soon as it can be done. */
export const FEW_PLAYERS = 8;
/** With more players than this, a replica is crowded, and rations its optional work. */
export const CROWD_PLAYERS = 32;
/** A batch takes about as long as it has waited, so after this share of a tick its replies are about to be late. */
const BEHIND_AFTER_TICKS = 0.5;

export function loadOf(players: number, waitedTicks: number): Load {
  return { players, isBehind: players > CROWD_PLAYERS && waitedTicks > BEHIND_AFTER_TICKS };
}
