import type { Aim } from '../../../aif/sdk/index.js';
import { sum } from '../../statistics.js';
import type { Scores } from '../wire.generated.js';
import { GAP_LENGTHS, gapLengthOf, type ScoreSums, sumsOf, totalOf } from './sums.js';

const SUM_COUNTERS: [keyof ScoreSums, name: string, help: string][] = [
  ['gaps', 'sidecar_scored_gaps_total', 'Gaps on which the twin and dead reckoning were scored.'],
  ['twinError', 'sidecar_twin_error_total', "The sum of the twin's position errors, in the game's units."],
  ['classicError', 'sidecar_classic_error_total', "The sum of dead reckoning's errors on the same gaps."],
  ['withRadius', 'sidecar_radius_gaps_total', 'Scored gaps for which the twin gave a radius.'],
  ['withinRadius', 'sidecar_radius_hits_total', 'Scored gaps that ended within that radius.'],
];

/**
 * Declares the score's counters, and returns the function that adds to them. No label holds anything that a
 * server sends, so a model has a fixed number of series.
 */
export function scoreCounters(aim: Pick<Aim, 'counter'>): (scores: Scores) => void {
  const sums = SUM_COUNTERS.map(([key, name, help]) => ({ key, counter: aim.counter(name, help) }));
  const unscored = aim.counter('sidecar_unscored_gaps_total', 'Gaps that were left out of the score.');
  const unseenRows = aim.counter(
    'sidecar_unseen_rows_total',
    'Rows with a category value that the model was not trained on.',
  );
  return ({ model, gaps, teleports, counts }) => {
    for (const gap of GAP_LENGTHS) {
      const total = totalOf(gaps.filter((each) => gapLengthOf(each) === gap).map(sumsOf));
      for (const { key, counter } of sums) counter.add(total[key], { model, gap });
    }
    unscored.add(teleports.length, { model, reason: 'teleport' });
    unscored.add(sum(counts.map(({ skipped }) => skipped)), { model, reason: 'skipped' });
    for (const { column, rows } of counts.flatMap(({ unseen }) => unseen))
      unseenRows.add(rows, { model, column });
  };
}
