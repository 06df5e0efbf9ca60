// How finely the detector may look at each column. Exports round their values and live servers do not, so anything
// that rounding could change must not count.
import { quantile } from '../../../netcode/quantile.js';
import { change, type ColumnSpec } from '../../game/columns.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint } from '../../twin/history/track.js';
import { speedAt } from '../evidence-filter.js';

/** Of a column's usual change from one row to the next. */
const ROUNDING_SHARE = { position: 0.15, other: 0.2 };
const MOST_DECIMALS = 8;

/**
 * The size at which half of all change happens. A median would depend on whether a player at rest is written as
 * still, or as creeping by a billionth.
 */
export function usualSize(sizes: number[]): number {
  const cap =
    quantile(
      sizes.filter((size) => size > 0),
      0.99,
    ) ?? 0;
  const sorted = sizes.filter((size) => size <= cap).sort((a, b) => a - b);
  let rest = sum(sorted) / 2;
  return sorted.find((size) => (rest -= size) <= 0) ?? 0;
}

/** The last decimal place that a column's values use, or 0 if they are not rounded. */
function lastDecimalPlace(format: RowFormat, samplePoints: SamplePoint[], column: number): number {
  const values = samplePoints
    .map((samplePoint) => cellOf(format, samplePoint, column))
    .filter(Number.isFinite);
  for (let decimals = 0; decimals <= MOST_DECIMALS; decimals++)
    if (values.every((value) => Number(value.toFixed(decimals)) === value)) return 10 ** -decimals;
  return 0;
}

function positionResolution(format: RowFormat, samplePoints: SamplePoint[]): number {
  const usual =
    format.profile.spacing * usualSize(samplePoints.map(({ track, row }) => speedAt(format, track, row)));
  const rounding = Math.min(...format.axes.map((axis) => lastDecimalPlace(format, samplePoints, axis)));
  return Math.max(ROUNDING_SHARE.position * usual, 2 * rounding);
}

function columnResolution(format: RowFormat, samplePoints: SamplePoint[], spec: ColumnSpec): number {
  const sizes = samplePoints.map((samplePoint) =>
    Math.abs(
      change(
        spec,
        cellOf(format, { ...samplePoint, row: samplePoint.row - 1 }, spec.at),
        cellOf(format, samplePoint, spec.at),
      ),
    ),
  );
  const large = usualSize(sizes);
  // In the state, leaps such as a jump's velocity would hide the ordinary changes. In an input, they are what is meant.
  const ordinary = sizes.filter((size) => size > large / 1000);
  const usual = spec.input ? large : (quantile(ordinary, 0.5) ?? 0);
  return Math.max(ROUNDING_SHARE.other * usual, lastDecimalPlace(format, samplePoints, spec.at));
}

/** For each column, the difference below which two values may differ by rounding alone. */
export function measureResolutions(format: RowFormat, samplePoints: SamplePoint[]): number[] {
  const steps = samplePoints.filter(({ row }) => row > 0);
  const position = positionResolution(format, steps);
  return format.columns.map((spec) => {
    if (spec.kind === 'position') return position;
    return spec.kind === 'category' || spec.kind === 'digital' ? 0 : columnResolution(format, steps, spec);
  });
}
