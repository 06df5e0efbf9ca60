import type { Random } from '../../../../netcode/random.js';
import type { ColumnSpec } from '../../../game/columns.js';
import type { RowFormat } from '../../history/row-format.js';
import type { SamplePoint } from '../../history/track.js';
import { RowSampler, type TrackRange } from '../data/row-sampler.js';

/** A row that has a next one, with the weight that undoes how often it is drawn. */
export interface Step extends SamplePoint {
  gap: number;
  weight: number;
}

/** The share of the draws that go to the steps at which a column changes. */
const CHANGES_SHARE = 0.4;
/** A column that changes in more than this share of the steps is seen often enough anyway. */
const MAX_CHANGE_RATE = 0.2;

function changesAfter({ width }: RowFormat, { track, row }: SamplePoint, column: number): boolean {
  return Math.abs(track.cells[(row + 1) * width + column]! - track.cells[row * width + column]!) > 0;
}

/**
 * Draws steps from one row to the next by importance sampling. A hit may come once in 500 rows, and a short training
 * on evenly drawn rows would see too few to learn what follows from one.
 */
export class StepSampler {
  private readonly rows: RowSampler;
  /** For each column that seldom changes, the indexes of the rows after which it does. */
  private readonly strata: { column: number; indexes: number[] }[];

  constructor(
    private readonly format: RowFormat,
    ranges: TrackRange[],
    columns: ColumnSpec[],
  ) {
    this.rows = new RowSampler(
      ranges.map((range) => ({ ...range, to: range.to - 1 })).filter(({ from, to }) => to > from),
    );
    this.strata = columns
      .map(({ at }) => ({ column: at, indexes: this.findChanges(at) }))
      .filter(({ indexes }) => indexes.length > 0 && indexes.length < MAX_CHANGE_RATE * this.rows.count);
  }

  /** Draws with replacement. Steps across a silence are left out, so there may be fewer than `count`. */
  draw(count: number, random: Random): Step[] {
    const { rows, strata, format } = this;
    const pick = (length: number): number => Math.floor(random() * length);
    const steps = Array.from({ length: rows.count > 0 ? count : 0 }, () => {
      const stratum = random() < CHANGES_SHARE ? strata[pick(strata.length)] : undefined;
      return this.stepAt(stratum ? stratum.indexes[pick(stratum.indexes.length)]! : pick(rows.count));
    });
    return steps.filter(({ gap }) => gap <= format.timing.maxGap);
  }

  private stepAt(index: number): Step {
    const { rows, strata, format } = this;
    const point = rows.at(index);
    let likelihood = strata.length > 0 ? 1 - CHANGES_SHARE : 1;
    for (const { column, indexes } of strata)
      if (changesAfter(format, point, column))
        likelihood += (CHANGES_SHARE / strata.length) * (rows.count / indexes.length);
    const { ticks } = point.track;
    return { ...point, gap: ticks[point.row + 1]! - ticks[point.row]!, weight: 1 / likelihood };
  }

  private findChanges(column: number): number[] {
    const indexes: number[] = [];
    let index = 0;
    for (const { track, match, from, to } of this.rows.ranges)
      for (const point = { track, match, row: from }; point.row < to; point.row++, index++)
        if (changesAfter(this.format, point, column)) indexes.push(index);
    return indexes;
  }
}
