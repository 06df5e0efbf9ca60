import type { Audit, Excerpt, PlayerAudit } from './result.js';

/** Every excerpt of a player. A flag's excerpt is one of these. */
export function excerptsOf({ evidence = [] }: PlayerAudit): Excerpt[] {
  return evidence.flatMap(({ excerpt }) => excerpt ?? []);
}

/** Drops what only the page shows, so that `--report` changes nothing in the JSON. */
export function withoutDetails(audit: Audit): Audit {
  const players = audit.players.map((player) => ({
    ...player,
    timeline: undefined,
    evidence: undefined,
    flags: player.flags.map((flag) => ({ ...flag, excerpt: undefined })),
  }));
  return { ...audit, players };
}
