// Finds the players who must not set a signal's limit, in play that nobody has checked for cheats.
import { quantile } from '../../../netcode/quantile.js';
import type { Baseline } from '../ewma.js';
import {
  type BudgetedSignal,
  countPeople,
  fitBaseline,
  peakScore,
  type PlayerSeries,
  summarise,
  wholeOf,
  withLimits,
} from './signal-baseline.js';

/** A far outlier scores this many times the limit that the other players set. Honest tails are long, so it is wide. */
export const FAR_OUTLIER_SCORE = 3;
/** The search starts from the players who stay within this many robust standard deviations of the median. */
const CORE_Z = 3;
/** With fewer people than this, there is no telling who is unusual. */
const MIN_PEOPLE = 8;
/** The standard deviation of a normal distribution, in median absolute deviations. */
const SPREAD_PER_MAD = 1.4826;

const median = (values: number[]): number => quantile(values, 0.5, 'linear')!;

/** A baseline from medians alone, which a minority of the players cannot move far. */
function robustBaseline(players: PlayerSeries[], { signal, index }: BudgetedSignal): Baseline | undefined {
  const summaries = players
    .map((series) => summarise(wholeOf(series), index))
    .filter(({ weight }) => weight >= 1);
  if (summaries.length === 0) return undefined;
  const centre = median(summaries.map(({ mean }) => mean));
  const deviation = median(summaries.map(({ mean }) => Math.abs(mean - centre)));
  const distribution = {
    mean: centre,
    spread: Math.max(signal.minSpread, SPREAD_PER_MAD * deviation),
    noise: Math.sqrt(median(summaries.map(({ sumOfSquares, weight }) => sumOfSquares / weight))),
    reach: signal.reach,
    isRate: signal.isRate,
  };
  return withLimits(distribution, signal, () => CORE_Z);
}

/**
 * A forward search: it takes in each player who is not far beyond the limit of those already in, and fits again. A long
 * honest tail is thus taken in step by step, and only players beyond a wide gap stay out.
 */
function searchForward(
  core: PlayerSeries[],
  players: PlayerSeries[],
  budgeted: BudgetedSignal,
): PlayerSeries[] {
  if (core.length === players.length) return players;
  const baseline = fitBaseline(core, budgeted);
  if (!baseline) return players;
  const taken = new Set(core);
  const wider = players.filter(
    (series) => taken.has(series) || peakScore(series, budgeted.index, baseline) < FAR_OUTLIER_SCORE,
  );
  return wider.length === core.length ? core : searchForward(wider, players, budgeted);
}

/** The players who may set a signal's baseline. They are always the majority. */
export function withoutOutliers(players: PlayerSeries[], budgeted: BudgetedSignal): PlayerSeries[] {
  const { signal, index } = budgeted;
  const people = countPeople(players, index);
  const robust = people >= MIN_PEOPLE ? robustBaseline(players, budgeted) : undefined;
  if (!robust) return players;
  const core = players.filter((series) => peakScore(series, index, robust) < 1);
  if (countPeople(core, index) <= people / 2) return players;
  // An advisory signal flags nobody, so it does no harm to cut its honest tail off with the cheats.
  return signal.isAdvisory ? core : searchForward(core, players, budgeted);
}
