import { quantile } from '../../../netcode/quantile.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint } from '../../twin/history/track.js';
import { type Cadence, hasInput } from '../evidence-filter.js';
import { measureResolutions } from './resolutions.js';

/** Rows were lost in a step that is this many times as long as the 90th percentile of steps. */
const LOST_ROW_FACTOR = 1.5;
const MAX_SWITCHES = 3;
const MAX_SWITCH_VALUES = 3;

export function measureCadence(format: RowFormat, samplePoints: SamplePoint[]): Cadence {
  const steps = samplePoints
    .filter(({ row }) => row > 0)
    .map(({ track: { ticks }, row }) => ticks[row]! - ticks[row - 1]!);
  const rowsWithInput = samplePoints.filter(({ track, row }) => hasInput(format, track, row)).length;
  return {
    longestStep: Math.min(format.timing.maxGap, Math.floor(LOST_ROW_FACTOR * (quantile(steps, 0.9) ?? 1))),
    needsInput: rowsWithInput > samplePoints.length / 4,
    resolutions: measureResolutions(format, samplePoints),
  };
}

/** Finds the switches: state columns that rest at 0 and now and then take another value, as a gun's trigger does. */
export function findSwitches(format: RowFormat, samplePoints: SamplePoint[]): number[] {
  const switches = format.columns.filter(({ kind, at }) => {
    if (kind !== 'category' && kind !== 'number') return false;
    const values = new Set(
      samplePoints.map((samplePoint) => cellOf(format, samplePoint, at)).filter(Number.isFinite),
    );
    return values.has(0) && values.size > 1 && values.size <= MAX_SWITCH_VALUES;
  });
  return switches.slice(0, MAX_SWITCHES).map(({ at }) => at);
}
