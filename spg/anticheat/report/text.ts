import { formatTable, printable } from '../../../aif/sdk/tools.js';
import { counted } from '../../wording.js';
import { countFlagged } from '../audit/flag-counts.js';
import { type Audit } from '../audit/result.js';
import { firstFlagTime, formatReasons, formatScore, headline, remarks } from './wording.js';

const MAX_UNFLAGGED_LISTED = 10;

/** Renders what `aif audit` prints. */
export function renderAuditText(audit: Audit): string {
  const { players, tickRate } = audit;
  const shown = players.slice(0, countFlagged(players) + MAX_UNFLAGGED_LISTED);
  const rows = shown.map((player) => [
    player.match,
    player.player,
    formatScore(player.score),
    firstFlagTime(player, tickRate) ?? '-',
    formatReasons(player),
  ]);
  const rest = players.length - shown.length;
  return [
    formatTable(['MATCH', 'PLAYER', '>SCORE', '>FLAGGED AT', 'REASONS'], rows),
    rest > 0 ? `and ${counted(rest, 'more player')} with lower scores, whom --json lists\n` : '',
    `\n${headline(audit)}.\n`,
    ...remarks(audit).map((remark) => `${printable(remark)}\n`),
  ].join('');
}
