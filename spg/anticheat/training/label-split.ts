import type { MatchEntry, RecordedMatch, Recording } from '../../recordings/recording.js';

export interface LabelSplit {
  /** The matches without their labelled players. */
  honest: MatchEntry[];
  /** A player counts once a match. */
  labelled: number;
}

function withoutLabelled(match: RecordedMatch): RecordedMatch {
  return { ...match, players: match.players.filter(({ label }) => label === undefined) };
}

export async function splitByLabel({
  layout,
  matches,
}: Pick<Recording, 'layout' | 'matches'>): Promise<LabelSplit> {
  if (!layout.label) return { honest: matches, labelled: 0 };
  const sorted: LabelSplit = { honest: [], labelled: 0 };
  for (const entry of matches) {
    const { players } = withoutLabelled(await entry.load());
    sorted.labelled += entry.players.length - players.length;
    if (players.length === 0) continue;
    sorted.honest.push({
      name: entry.name,
      players: players.map(({ player }) => player),
      rows: players.reduce((sum, { ticks }) => sum + ticks.length, 0),
      load: async () => withoutLabelled(await entry.load()),
    });
  }
  return sorted;
}
