// How an audit reads, in the text and on the page alike.
import { formatEstimate } from '../../evaluation/report/wording.js';
import { counted, formatInteger, formatRatio, listed } from '../../wording.js';
import { type Audit, isJudged, type PlayerAudit } from '../audit/result.js';

const LAYER_NAMES = {
  rules: "the gateway's rules",
  twin: 'the twin',
  labels: 'the classifier of labelled cheats',
};

/** Play with no false flag in it bounds their rate at three in that time, with 95% confidence. */
const RULE_OF_THREE = 3;

/** As in 1:05, counted from the player's first row. */
export function formatClock({ firstTick }: PlayerAudit, tick: number, tickRate: number): string {
  const seconds = Math.max(0, Math.round((tick - firstTick) / tickRate));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/** One that is under the limit never reads 1.00. */
export function formatScore(score: number): string {
  return (Math.floor(score * 100 + 1e-9) / 100).toFixed(2);
}

export function headline({ players, judged }: Audit): string {
  if (judged === 0) return `Nobody could be judged, of ${counted(players.length, 'player')}`;
  const flagged = players.filter((player) => player.flagged).length;
  const rest = players.length - judged;
  return `${flagged} of ${counted(judged, 'player')} flagged${rest > 0 ? `, and ${formatInteger(rest)} more could not be judged` : ''}`;
}

function playTime(minutes: number): string {
  if (minutes < 1) return counted(Math.floor(60 * minutes), 'player-second');
  if (minutes < 10) return `${minutes.toFixed(1)} player-minutes`;
  return minutes < 120
    ? counted(Math.floor(minutes), 'player-minute')
    : counted(Math.floor(minutes / 60), 'player-hour');
}

/** The budget is named only if there was enough honest play to bear it out. */
export function describeBudget(falseAlarmHours: number, honestMinutes: number | null): string {
  if (honestMinutes === null) return 'Measure how often it flags honest players on other play of your own.';
  const shownMinutes = honestMinutes / RULE_OF_THREE;
  if (shownMinutes >= 60 * falseAlarmHours)
    return `Its limits are set for one false flag in ${counted(falseAlarmHours, 'player-hour')}.`;
  return (
    `Its limits come from ${playTime(honestMinutes)} of honest play, which cannot show that false flags are rarer than ` +
    `one in ${playTime(shownMinutes)}. Audit more honest play to measure that.`
  );
}

export function remarks({ model, players, labels, notes }: Audit): string[] {
  const minutes = players.reduce((sum, { seconds }) => sum + seconds, 0) / 60;
  const judged =
    `${playTime(minutes)} judged by ${listed(model.layers.map((layer) => LAYER_NAMES[layer]))}. ` +
    `The detector flags at a score of 1. ${describeBudget(model.falseAlarmHours, model.honestMinutes)}`;
  const flaggedOf = (isLabelled: boolean): string => {
    const own = players.filter((each) => isJudged(each) && (each.label !== undefined) === isLabelled);
    return `${own.filter(({ flagged }) => flagged).length} of ${own.length}`;
  };
  const agreement =
    labels &&
    players.some(isJudged) &&
    `Against the recording's labels: ${flaggedOf(true)} labelled players are flagged, and ` +
      `${flaggedOf(false)} honest ones.${labels.auc ? ` AUC, with its 95% interval: ${formatEstimate(labels.auc, formatRatio)}.` : ''}`;
  return [judged, ...(agreement ? [agreement] : []), ...notes];
}
