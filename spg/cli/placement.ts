// Placements for a machine with few cores, where a process for each AIM spends most of its time on messages.

/** All that a tick waits for shares one worker. The twin has its own, so that loading a model holds no tick up. */
export const SMALL_MATCH = { '*': 'match', Twin: 'twin' };

/**
 * A large match needs both cores at once. What only watches it gets the second, and the twin's answers come sooner
 * from the server's own worker.
 */
export const LARGE_MATCH = { '*': 'match', Auditor: 'watch', Scorer: 'watch' };

/** Up to this many, the Auditor and the Scorer fit in the server's worker with time to spare. */
const MAX_SMALL_PLAYERS = 64;

/** The placement of `spg-online` or `spg-cloud`. */
export function placementFor(players: number): Record<string, string> {
  return players > MAX_SMALL_PLAYERS ? LARGE_MATCH : SMALL_MATCH;
}
