import type { MatchEntry, RecordedMatch, Recording } from '../../recordings/recording.js';
import { sum } from '../../statistics.js';

export interface LabelSplit {
  /** The matches without their labelled players. */
  honest: MatchEntry[];
  /** How many players have a label. A player counts once in each match. */
  labelled: number;
}

function withoutLabelled(match: RecordedMatch): RecordedMatch {
  return { ...match, players: match.players.filter(({ label }) => label === undefined) };
}

/** Separates the honest play, which alone may train the twin and the baselines, from the labelled cheats. */
export async function splitByLabel({
  layout,
  matches,
}: Pick<Recording, 'layout' | 'matches'>): Promise<LabelSplit> {
  if (!layout.label) return { honest: matches, labelled: 0 };
  const split: LabelSplit = { honest: [], labelled: 0 };
  for (const entry of matches) {
    const { players } = withoutLabelled(await entry.load());
    split.labelled += entry.players.length - players.length;
    if (players.length === 0) continue;
    split.honest.push({
      name: entry.name,
      players: players.map(({ player }) => player),
      rows: sum(players.map(({ ticks }) => ticks.length)),
      load: async () => withoutLabelled(await entry.load()),
    });
  }
  return split;
}
