// The wording that an audit's text and its HTML page share.
import { formatEstimate } from '../../evaluation/report/wording.js';
import { sum } from '../../statistics.js';
import { counted, formatInteger, formatRatio, listed } from '../../wording.js';
import { countFlagged, countFlagsByLabel } from '../audit/flag-counts.js';
import { type Audit, isJudged, type LabelCheck, type PlayerAudit } from '../audit/result.js';
import { describeBudget, formatPlayTime } from '../budget.js';
import { isCertainlyStale } from '../staleness/stale-signals.js';

const LAYER_NAMES = {
  rules: "the gateway's rules",
  twin: 'the twin',
  labels: 'the classifier of labelled cheats',
};

/** Formats a tick as the time since the player's first row, as in 1:05. */
export function formatClock({ firstTick }: PlayerAudit, tick: number, tickRate: number): string {
  const seconds = Math.max(0, Math.round((tick - firstTick) / tickRate));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/** Rounds down, so that a score under the limit never reads 1.00. */
export function formatScore(score: number): string {
  return (Math.floor(score * 100 + 1e-9) / 100).toFixed(2);
}

function describeFlagCount({ players, judged }: Audit): string {
  if (judged === 0) return `Nobody could be judged, of ${counted(players.length, 'player')}`;
  const unjudged = players.length - judged;
  const more = unjudged > 0 ? `, and ${formatInteger(unjudged)} more could not be judged` : '';
  return `${countFlagged(players)} of ${counted(judged, 'player')} flagged${more}`;
}

/** With a stale model, a count of flags alone would suggest that the other players are honest. */
export function headline(audit: Audit): string {
  const count = describeFlagCount(audit);
  if (audit.stale.length === 0) return count;
  const stale = `The model ${isCertainlyStale(audit.stale) ? 'is' : 'may be'} stale`;
  if (audit.judged === 0) return `${stale}. ${count}`;
  return `${stale}, so some cheats cannot be seen. On the signals that still count: ${count}`;
}

function describeLabelAgreement(judged: PlayerAudit[], { auc }: LabelCheck): string {
  const { labelled, honest } = countFlagsByLabel(judged);
  return (
    `Against the recording's labels: ${labelled.flagged} of ${labelled.players} labelled players are flagged, and ` +
    `${honest.flagged} of ${honest.players} honest ones.` +
    (auc ? ` AUC, with its 95% interval: ${formatEstimate(auc, formatRatio)}.` : '')
  );
}

/** The sentences that follow the headline. */
export function remarks({ model, players, labels, notes }: Audit): string[] {
  const minutes = sum(players.map(({ seconds }) => seconds)) / 60;
  const method =
    `${formatPlayTime(minutes)} judged by ${listed(model.layers.map((layer) => LAYER_NAMES[layer]))}. ` +
    `The detector flags at a score of 1. ${describeBudget(model)}`;
  const judged = players.filter(isJudged);
  const agreement = labels && judged.length > 0 ? [describeLabelAgreement(judged, labels)] : [];
  return [method, ...agreement, ...notes];
}

/** When a player was first flagged, or undefined if they never were. */
export function firstFlagTime(player: PlayerAudit, tickRate: number): string | undefined {
  const [first] = player.flags;
  return first && formatClock(player, first.tick, tickRate);
}

export function formatReasons(player: PlayerAudit, maxReasons = Infinity): string {
  return isJudged(player) ? player.reasons.slice(0, maxReasons).join('; ') : 'not judged';
}
