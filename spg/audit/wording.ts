// How an audit reads, in the text and on the page alike.
import { counted, listed, ratio, withInterval } from '../evaluation/wording.js';
import type { Audit, PlayerAudit } from './result.js';

const LAYER_NAMES = {
  rules: "the gateway's rules",
  twin: 'the twin',
  labels: 'the classifier of labelled cheats',
};

/** As in 1:05, counted from the player's first row. */
export function clockOf({ firstTick }: PlayerAudit, tick: number, tickRate: number): string {
  const seconds = Math.max(0, Math.round((tick - firstTick) / tickRate));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/** One that is under the limit never reads 1.00. */
export function scoreText(score: number): string {
  return (Math.floor(score * 100 + 1e-9) / 100).toFixed(2);
}

export function headline({ players }: Audit): string {
  const flagged = players.filter((player) => player.flagged).length;
  return `${flagged} of ${counted(players.length, 'player')} flagged`;
}

export function remarks({ model, players, labels, notes }: Audit): string[] {
  const minutes = players.reduce((sum, { seconds }) => sum + seconds, 0) / 60;
  const judged =
    `${counted(Math.round(minutes), 'player-minute')} judged by ${listed(model.layers.map((layer) => LAYER_NAMES[layer]))}. ` +
    `A score of 1 is a flag, and is set for one false flag in ${counted(model.falseAlarmHours, 'player-hour')}.`;
  const agreement =
    labels &&
    `Against the recording's labels: ${labels.labelled.flagged} of ${labels.labelled.players} labelled players are flagged, and ` +
      `${labels.honest.flagged} of ${labels.honest.players} honest ones.${labels.auc ? ` AUC, with its 95% interval: ${withInterval(labels.auc, ratio)}.` : ''}`;
  return [judged, ...(agreement ? [agreement] : []), ...notes];
}
