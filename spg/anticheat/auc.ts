// The area under the ROC curve (AUC), which says how well scores separate labelled cheats from honest players.
import { createRandom } from '../../netcode/random.js';
import type { Estimate, Interval } from '../evaluation/result.js';
import { drawCounts, percentileInterval, RESAMPLES, Z_95 } from '../evaluation/statistics/bootstrap.js';
import { bisect } from './bisect.js';

type Group = string | number;

export interface ScoredPlayer {
  score: number;
  isLabelled: boolean;
  /** The bootstrap draws the players of a group together, since one person's matches are not independent. */
  group: Group;
}

/**
 * The chance that a labelled player outranks an honest one, where a tie counts as half (the Mann-Whitney statistic).
 * `sorted` must be in rising order of score.
 */
function weightedAuc(sorted: ScoredPlayer[], weightOf: (at: number) => number): number {
  let honest = 0;
  let labelled = 0;
  let wins = 0;
  let at = 0;
  while (at < sorted.length) {
    const { score } = sorted[at]!;
    const tied = { honest: 0, labelled: 0 };
    for (; sorted[at]?.score === score; at++)
      tied[sorted[at]!.isLabelled ? 'labelled' : 'honest'] += weightOf(at);
    wins += tied.labelled * (honest + tied.honest / 2);
    honest += tied.honest;
    labelled += tied.labelled;
  }
  return wins / (honest * labelled);
}

/**
 * The score interval on Hanley and McNeil's variance, in Newcombe's symmetric form. Unlike the bootstrap's interval,
 * it still has a width when every labelled player outranks every honest one.
 */
function scoreInterval(auc: number, labelled: number, honest: number): Interval {
  const meanCount = (labelled + honest) / 2;
  const varianceAt = (area: number): number =>
    (area * (1 - area) * (1 + (meanCount - 1) * ((1 - area) / (2 - area) + area / (1 + area)))) /
    (labelled * honest);
  const isPlausible = (area: number): boolean => (area - auc) ** 2 <= Z_95 ** 2 * varianceAt(area);
  return [bisect(auc, 0, isPlausible), bisect(auc, 1, isPlausible)];
}

/** The AUC of each resample of the groups, without those that hold only one class of player. */
function bootstrapAucs(sorted: ScoredPlayer[], groups: Group[], resamples: number): number[] {
  const indexOfGroup = new Map(groups.map((group, at) => [group, at]));
  const groupIndexes = sorted.map(({ group }) => indexOfGroup.get(group)!);
  const random = createRandom(1);
  const aucs = Array.from({ length: resamples }, () => {
    const draws = drawCounts(groups.length, random);
    return weightedAuc(sorted, (at) => draws[groupIndexes[at]!]!);
  });
  return aucs.filter(Number.isFinite);
}

function groupsOf(players: ScoredPlayer[]): Group[] {
  return [...new Set(players.map(({ group }) => group))];
}

/**
 * Returns the AUC with a 95% interval that covers both the score interval and the bootstrap's, or null unless there
 * are both honest and labelled players.
 */
export function areaUnderCurve(players: ScoredPlayer[], resamples = RESAMPLES): Estimate | null {
  const sorted = players.toSorted((a, b) => a.score - b.score);
  const value = weightedAuc(sorted, () => 1);
  if (Number.isNaN(value)) return null;
  const resampled = percentileInterval(bootstrapAucs(sorted, groupsOf(players), resamples));
  if (!resampled) return { value, interval: null };
  const labelled = groupsOf(players.filter(({ isLabelled }) => isLabelled)).length;
  const honest = groupsOf(players.filter(({ isLabelled }) => !isLabelled)).length;
  const [low, high] = scoreInterval(value, labelled, honest);
  return { value, interval: [Math.min(low, resampled[0]), Math.max(high, resampled[1])] };
}
