// Fits the baselines of all signals within one budget of false flags, and checks them on people who did not set them.
import type { Baseline } from '../ewma.js';
import type { Signal } from '../signals/signal.js';
import { FAR_OUTLIER_SCORE, withoutOutliers } from './outliers.js';
import {
  type BudgetedSignal,
  byPerson,
  countPeople,
  fitBaseline,
  peakScore,
  type PlayerSeries,
} from './signal-baseline.js';

export type { PlayerSeries };

export interface FitOptions {
  /** Whether nobody has declared the play honest. If so, far outliers do not set the baselines. */
  mayHoldCheats?: boolean;
}

const CHECK_FOLDS = 10;

/** Divides the budget among the families that can flag, their signals, and those signals' sides. */
function divideBudget(signals: Signal[], allowedFlags: number): BudgetedSignal[] {
  const families = new Set(signals.filter(({ isAdvisory }) => !isAdvisory).map(({ family }) => family));
  return signals.map((signal, index) => {
    const familySize = signals.filter(({ family }) => family === signal.family).length;
    const shares = Math.max(1, families.size) * familySize * Object.keys(signal.reasons).length;
    return { signal, index, allowedFlags: allowedFlags / shares };
  });
}

function trusted(players: PlayerSeries[], budgeted: BudgetedSignal, options: FitOptions): PlayerSeries[] {
  return options.mayHoldCheats ? withoutOutliers(players, budgeted) : players;
}

/**
 * Returns the baseline of each signal that the play shows, by name. `allowedFlags` is how many false flags the budget
 * allows in as much play as `players` hold.
 */
export function fitBaselines(
  signals: Signal[],
  players: PlayerSeries[],
  allowedFlags: number,
  options: FitOptions = {},
): Record<string, Baseline> {
  const baselines: Record<string, Baseline> = {};
  for (const budgeted of divideBudget(signals, allowedFlags)) {
    const baseline = fitBaseline(trusted(players, budgeted, options), budgeted);
    if (baseline) baselines[budgeted.signal.name] = baseline;
  }
  return baselines;
}

/** The players who are far beyond a limit of `baselines`, each with the signal on which they are furthest, worst first. */
export function findFarOutliers<Series extends PlayerSeries>(
  signals: Signal[],
  players: Series[],
  baselines: Record<string, Baseline>,
): { series: Series; signal: string }[] {
  const scored = signals.flatMap(({ name }, index) => {
    const baseline = baselines[name];
    if (!baseline) return [];
    return players.map((series) => ({ series, signal: name, score: peakScore(series, index, baseline) }));
  });
  const far = scored.filter(({ score }) => score >= FAR_OUTLIER_SCORE).sort((a, b) => b.score - a.score);
  return far
    .filter((outlier) => far.find(({ series }) => series === outlier.series) === outlier)
    .map(({ series, signal }) => ({ series, signal }));
}

/**
 * Judges each person by baselines that were fitted to the others. A player is not `judged` if the others are too few
 * to give any baseline. Outliers are judged like everyone else, since they may be honest.
 */
export function crossValidate<Series extends PlayerSeries>(
  signals: Signal[],
  players: Series[],
  allowedFlags: number,
  options: FitOptions = {},
): { judged: Series[]; flagged: Series[] } {
  const people = byPerson(players);
  const folds = Math.min(CHECK_FOLDS, people.length);
  const judged = new Set<Series>();
  const flagged = new Set<Series>();
  for (const budgeted of divideBudget(signals, (allowedFlags * (folds - 1)) / folds)) {
    if (budgeted.signal.isAdvisory) continue;
    // Each fold's limits get the margin of the final ones. Their own is wider, and would hide false flags.
    const peopleCount = countPeople(trusted(players, budgeted, options), budgeted.index);
    for (let fold = 0; fold < folds; fold++) {
      const others = people.filter((_, at) => at % folds !== fold).flat();
      const baseline = fitBaseline(trusted(others, budgeted, options), budgeted, peopleCount);
      if (!baseline) continue;
      for (const series of people.filter((_, at) => at % folds === fold).flat()) {
        judged.add(series);
        if (peakScore(series, budgeted.index, baseline) >= 1) flagged.add(series);
      }
    }
  }
  return { judged: [...judged], flagged: [...flagged] };
}
