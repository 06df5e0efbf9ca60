import type { LabelCheck, PlayerAudit } from './result.js';

export function countFlagged(players: PlayerAudit[]): number {
  return players.filter(({ flagged }) => flagged).length;
}

export function countFlagsByLabel(players: PlayerAudit[]): Omit<LabelCheck, 'auc'> {
  const honest = players.filter(({ label }) => label === undefined);
  const labelled = players.filter(({ label }) => label !== undefined);
  return {
    honest: { players: honest.length, flagged: countFlagged(honest) },
    labelled: { players: labelled.length, flagged: countFlagged(labelled) },
  };
}
