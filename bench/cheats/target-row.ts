import type { PlayerAudit } from '../../spg/anticheat/audit/result.js';
import { markdownTable } from '../tables.js';

/** A row of the table of targets. */
export interface TargetRow {
  test: string;
  players: 'real' | 'simulated';
  cheats: 'real' | 'simulated' | 'none';
  target: string;
  result: string;
  /** How many of the honest players in the same audits were flagged. */
  honestFlagged: string;
  /** Undefined for a row with no target. */
  isMet?: boolean;
}

export function shareFlagged(players: PlayerAudit[]): { share: number; text: string } {
  const count = players.filter(({ flagged }) => flagged).length;
  return { share: count / players.length, text: `${count} of ${players.length}` };
}

/** The cells of a row whose target is to flag at least `minShare` of the labelled players. */
export function detection(
  players: PlayerAudit[],
  minShare: number | undefined,
): Pick<TargetRow, 'target' | 'result' | 'honestFlagged' | 'isMet'> {
  const { share, text } = shareFlagged(players.filter(({ label }) => label));
  return {
    target: minShare === undefined ? '-' : `${100 * minShare}%`,
    result: `${text} flagged (${Math.round(100 * share)}%)`,
    honestFlagged: shareFlagged(players.filter(({ label }) => !label)).text,
    isMet: minShare === undefined ? undefined : share >= minShare,
  };
}

export function targetTable(rows: TargetRow[]): string {
  const metCell = (isMet: boolean): string => (isMet ? 'yes' : '**no**');
  return markdownTable(
    ['Test', 'Players', 'Cheats', 'Target', 'Result', 'Met', 'Honest flagged'],
    rows.map(({ test, players, cheats, target, result, isMet, honestFlagged }) => [
      test,
      players,
      cheats,
      target,
      result,
      isMet === undefined ? '-' : metCell(isMet),
      honestFlagged,
    ]),
  );
}
