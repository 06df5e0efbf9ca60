import { formatTable, printable } from '../../../aif/sdk/tools.js';
import { counted } from '../../wording.js';
import { type Audit, isJudged } from '../audit/result.js';
import { formatClock, formatScore, headline, remarks } from './wording.js';

/** Of the players who are not flagged. */
const MOST_LISTED = 10;

export function renderAuditText(audit: Audit): string {
  const { players, tickRate } = audit;
  const listed = players.slice(0, players.filter(({ flagged }) => flagged).length + MOST_LISTED);
  const rows = listed.map((each) => [
    each.match,
    each.player,
    formatScore(each.score),
    each.flags[0] ? formatClock(each, each.flags[0].tick, tickRate) : '-',
    isJudged(each) ? each.reasons.join('; ') : 'not judged',
  ]);
  const rest = players.length - listed.length;
  return [
    formatTable(['MATCH', 'PLAYER', '>SCORE', '>FLAGGED AT', 'REASONS'], rows),
    rest > 0 ? `and ${counted(rest, 'more player')} with lower scores, whom --json lists\n` : '',
    `\n${headline(audit)}.\n`,
    ...remarks(audit).map((remark) => `${printable(remark)}\n`),
  ].join('');
}
