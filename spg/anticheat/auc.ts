import { sortedQuantile } from '../../netcode/quantile.js';
import { createRandom } from '../../netcode/random.js';
import type { Estimate } from '../evaluation/result.js';
import { RESAMPLES } from '../evaluation/statistics/bootstrap.js';

const Z_95 = 1.96;

export interface ScoredPlayer {
  score: number;
  isLabelled: boolean;
  /** Those who share it are drawn together, since one person's plays are alike. */
  group: string;
}

/** The chance that a labelled player outranks an honest one, with a tie as half. `sorted` is in rising order of score. */
function areaOf(sorted: ScoredPlayer[], weightOf: (at: number) => number): number {
  let [honest, labelled, wins] = [0, 0, 0];
  for (let from = 0, to = 0; from < sorted.length; from = to) {
    const tied = { honest: 0, labelled: 0 };
    for (; sorted[to]?.score === sorted[from]!.score; to++)
      tied[sorted[to]!.isLabelled ? 'labelled' : 'honest'] += weightOf(to);
    wins += tied.labelled * (honest + tied.honest / 2);
    [honest, labelled] = [honest + tied.honest, labelled + tied.labelled];
  }
  return wins / (honest * labelled);
}

/**
 * The score interval on Hanley and McNeil's variance, in Newcombe's symmetric form. Unlike resampling, it still has
 * a width when every labelled player outranks every honest one.
 */
function scoreInterval(area: number, labelled: number, honest: number): [number, number] {
  const mean = (labelled + honest) / 2;
  const variance = (at: number): number =>
    (at * (1 - at) * (1 + (mean - 1) * ((1 - at) / (2 - at) + at / (1 + at)))) / (labelled * honest);
  const limit = (outside: number): number => {
    let inside = area;
    for (let step = 0; step < 40; step++) {
      const middle = (inside + outside) / 2;
      if ((middle - area) ** 2 <= Z_95 ** 2 * variance(middle)) inside = middle;
      else outside = middle;
    }
    return inside;
  };
  return [limit(0), limit(1)];
}

/** The AUC, with a 95% interval that covers both the score interval and that of drawing the groups again. Null unless both kinds of player are there. */
export function areaUnderCurve(players: ScoredPlayer[], resamples = RESAMPLES): Estimate | null {
  const sorted = players.toSorted((a, b) => a.score - b.score);
  const value = areaOf(sorted, () => 1);
  if (Number.isNaN(value)) return null;
  const groups = new Map([...new Set(players.map(({ group }) => group))].map((group, at) => [group, at]));
  const places = sorted.map(({ group }) => groups.get(group)!);
  const random = createRandom(1);
  const areas = Float64Array.from({ length: resamples }, () => {
    const draws = new Uint32Array(groups.size);
    for (let draw = 0; draw < groups.size; draw++) draws[Math.floor(random() * groups.size)]!++;
    return areaOf(sorted, (at) => draws[places[at]!]!);
  });
  const known = areas.filter(Number.isFinite).sort();
  if (known.length === 0) return { value, interval: null };
  const people = (kind: boolean): number =>
    new Set(players.flatMap(({ isLabelled, group }) => (isLabelled === kind ? group : []))).size;
  const [low, high] = scoreInterval(value, people(true), people(false));
  return {
    value,
    interval: [
      Math.min(low, sortedQuantile(known, 0.025, 'lower')!),
      Math.max(high, sortedQuantile(known, 0.975, 'lower')!),
    ],
  };
}

/** With fewer ids than this, they are more likely seats than people. */
const FEWEST_PEOPLE = 8;

/** For each player of a match, a name for the person, as far as the ids tell. */
export function personIds(ids: string[]): string[] {
  return new Set(ids).size >= FEWEST_PEOPLE ? ids : ids.map((_, at) => String(at));
}
