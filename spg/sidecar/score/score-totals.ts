import { addUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import type { ModelScore, Scores } from '../wire.generated.js';
import {
  forEachLength,
  type GapLength,
  gapLengthOf,
  type ScoreSums,
  summarise,
  sumsOf,
  totalOf,
} from './sums.js';

/** One model's totals. The keys are stored in snapshots, so they must not change. */
export interface ModelTotals {
  model: string;
  sums: Record<GapLength, ScoreSums>;
  teleports: number;
  skipped: number;
  unseen: UnseenValue[];
}

const MAX_MODELS = 64;

/** The score of a whole run, for each model that has served in it. */
export class ScoreTotals {
  /** In the order in which they were first scored. */
  models: ModelTotals[] = [];

  add({ model, gaps, teleports, counts }: Scores): void {
    const totals = this.models.find((each) => each.model === model) ?? this.addModel(model);
    for (const gap of gaps) {
      const length = gapLengthOf(gap);
      totals.sums[length] = totalOf([totals.sums[length], sumsOf(gap)]);
    }
    totals.teleports += teleports.length;
    for (const { skipped, unseen } of counts) {
      totals.skipped += skipped;
      for (const value of unseen) addUnseen(totals.unseen, value);
    }
  }

  get summary(): ModelScore[] {
    return this.models.map(({ model, sums, ...rest }) => ({ model, ...summarise(sums), ...rest }));
  }

  private addModel(model: string): ModelTotals {
    const totals = { model, sums: forEachLength(() => totalOf([])), teleports: 0, skipped: 0, unseen: [] };
    if (this.models.push(totals) > MAX_MODELS) this.models.shift();
    return totals;
  }
}
