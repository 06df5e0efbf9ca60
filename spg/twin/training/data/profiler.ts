// Measures a game's data profile. Each match is summarised alone, so that one reading of it serves both the choice of
// the held-out matches and the profile of the others.
import { quantile } from '../../../../netcode/quantile.js';
import type { PlayerRows, RecordedMatch } from '../../../recordings/recording.js';
import type { DataProfile, RowFormat } from '../../history/row-format.js';

export interface MatchStatistics {
  /** For each column, how many rows hold each category. */
  categoryCounts: Map<string, number>[];
  /** The categories that much of the match is played under, such as its map or a character, each as "column text". */
  commonValues: Set<string>;
  /** A sample of the ticks between rows, and one of the speeds above zero. */
  spacings: number[];
  speeds: number[];
  /** The highest speed that a player kept up over `SUSTAINED.moves` moves. */
  sustainedSpeed: number;
}

/** A column's vocabulary has its commonest categories, if they are in enough rows. The rest count as unseen. */
const VOCABULARY = { maxSize: 1024, minRows: 8 };
/** A category is common in a match if more than this share of any player's rows hold it. */
const COMMON_SHARE = 0.2;
const MAX_SAMPLED_STEPS = 500_000;
/** A teleport is this many times as fast as the 99th percentile of the speeds. */
const TELEPORT_FACTOR = 6;
/** A teleport is also `factor` times as fast as any speed that was kept up over `moves` moves, however rare. */
const SUSTAINED = { factor: 1.5, moves: 8 };

function addCategories(
  statistics: MatchStatistics,
  { ticks, columns }: PlayerRows,
  categories: string[][],
): void {
  categories.forEach((texts, column) => {
    if (texts.length === 0) return;
    const counts = new Uint32Array(texts.length);
    for (const code of columns[column]!) if (code >= 0) counts[code]!++;
    texts.forEach((text, code) => {
      const count = counts[code]!;
      if (count > 0) addCount(statistics.categoryCounts[column]!, text, count);
      if (count > COMMON_SHARE * ticks.length) statistics.commonValues.add(`${column} ${text}`);
    });
  });
}

function addCount(counts: Map<string, number>, text: string, count: number): void {
  counts.set(text, (counts.get(text) ?? 0) + count);
}

function addSteps(
  statistics: MatchStatistics,
  { ticks, columns }: PlayerRows,
  axes: number[],
  stride: number,
): void {
  const positions = axes.map((axis) => columns[axis]!);
  const recentSpeeds = new Float64Array(SUSTAINED.moves);
  let moves = 0;
  let previousRow = 0;
  for (let row = 1; row < ticks.length; row++) {
    const isSampled = row % stride === 0;
    if (isSampled) statistics.spacings.push(ticks[row]! - ticks[row - 1]!);
    if (positions.some((values) => Number.isNaN(values[row]))) continue;
    let squared = 0;
    for (const values of positions) squared += (values[row]! - values[previousRow]!) ** 2;
    const speed = Math.sqrt(squared) / (ticks[row]! - ticks[previousRow]!) || 0;
    if (isSampled && speed > 0) statistics.speeds.push(speed);
    recentSpeeds[moves++ % recentSpeeds.length] = speed;
    if (speed > statistics.sustainedSpeed)
      statistics.sustainedSpeed = Math.max(statistics.sustainedSpeed, Math.min(...recentSpeeds));
    previousRow = row;
  }
}

/** `totalRows` counts the rows of all matches, and decides how sparsely steps are sampled. */
export function measureMatch(
  { axes, columns }: RowFormat,
  { players, categories }: RecordedMatch,
  totalRows: number,
): MatchStatistics {
  const statistics: MatchStatistics = {
    categoryCounts: columns.map(() => new Map<string, number>()),
    commonValues: new Set(),
    spacings: [],
    speeds: [],
    sustainedSpeed: 0,
  };
  for (const rows of players) {
    addCategories(statistics, rows, categories);
    addSteps(statistics, rows, axes, Math.ceil(totalRows / MAX_SAMPLED_STEPS));
  }
  return statistics;
}

function buildVocabulary(matches: MatchStatistics[], column: number): string[] {
  const totals = new Map<string, number>();
  for (const { categoryCounts } of matches)
    for (const [text, count] of categoryCounts[column]!) addCount(totals, text, count);
  return [...totals]
    .filter(([, count]) => count >= VOCABULARY.minRows)
    .sort(([a, countA], [b, countB]) => countB - countA || (a < b ? -1 : 1))
    .slice(0, VOCABULARY.maxSize)
    .map(([text]) => text);
}

export function buildProfile({ columns }: RowFormat, matches: MatchStatistics[]): DataProfile {
  const spacings = matches.flatMap((match) => match.spacings);
  const speeds = matches.flatMap((match) => match.speeds);
  const fast = quantile(speeds, 0.99);
  const sustained = matches.reduce((max, { sustainedSpeed }) => Math.max(max, sustainedSpeed), 0);
  return {
    spacing: quantile(spacings, 0.5) ?? 1,
    teleportSpeed: fast === undefined ? null : Math.max(TELEPORT_FACTOR * fast, SUSTAINED.factor * sustained),
    vocabularies: columns.map(({ at }) => buildVocabulary(matches, at)),
  };
}
