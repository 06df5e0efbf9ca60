// Measures the resolution of each column: the largest difference that rounding may explain. Exports round their values
// and live servers do not, so a smaller difference must not count as evidence.
// Rounding positions to a twentieth of a usual step, or finer, then raises no flag, in training or in an audit.
import { quantile } from '../../../netcode/quantile.js';
import { change, type ColumnSpec, isDiscrete } from '../../game/columns.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint } from '../../twin/history/track.js';
import { speedAt } from '../evidence-filter.js';

/** A resolution is at least this share of the column's typical change from one row to the next. */
const ROUNDING_SHARE = { position: 0.15, other: 0.2 };
const MAX_DECIMALS = 8;
/** A change that is this many times smaller than the typical one is noise. */
const NOISE_DIVISOR = 1000;

/**
 * The median of some sizes, weighted by size and without the top 1%: half of all change comes in smaller steps. A plain
 * median would depend on whether a player at rest is written as still, or as creeping by a billionth.
 */
export function typicalSize(sizes: number[]): number {
  const positive = sizes.filter((size) => size > 0);
  const cap = quantile(positive, 0.99) ?? 0;
  const sorted = sizes.filter((size) => size <= cap).sort((a, b) => a - b);
  let remaining = sum(sorted) / 2;
  for (const size of sorted) {
    remaining -= size;
    if (remaining <= 0) return size;
  }
  return 0;
}

/** The power of ten that a column's values are rounded to, or 0 if they are not rounded. */
function lastDecimalPlace(format: RowFormat, points: SamplePoint[], column: number): number {
  const values = points.map((point) => cellOf(format, point, column)).filter(Number.isFinite);
  for (let decimals = 0; decimals <= MAX_DECIMALS; decimals++)
    if (values.every((value) => Number(value.toFixed(decimals)) === value)) return 10 ** -decimals;
  return 0;
}

function positionResolution(format: RowFormat, points: SamplePoint[]): number {
  const speeds = points.map(({ track, row }) => speedAt(format, track, row));
  const typicalStep = format.profile.spacing * typicalSize(speeds);
  const rounding = Math.min(...format.axes.map((axis) => lastDecimalPlace(format, points, axis)));
  return Math.max(ROUNDING_SHARE.position * typicalStep, 2 * rounding);
}

function columnResolution(format: RowFormat, points: SamplePoint[], spec: ColumnSpec): number {
  const sizes = points.map((point) => {
    const before = cellOf(format, { ...point, row: point.row - 1 }, spec.at);
    return Math.abs(change(spec, before, cellOf(format, point, spec.at)));
  });
  // An input's large changes are the deliberate ones. In the state, large changes such as the velocity of a jump would
  // hide the ordinary ones, so there a plain median is used.
  const weighted = typicalSize(sizes);
  const aboveNoise = sizes.filter((size) => size > weighted / NOISE_DIVISOR);
  const typical = spec.input ? weighted : (quantile(aboveNoise, 0.5) ?? 0);
  return Math.max(ROUNDING_SHARE.other * typical, lastDecimalPlace(format, points, spec.at));
}

export function measureResolutions(format: RowFormat, points: SamplePoint[]): number[] {
  const steps = points.filter(({ row }) => row > 0);
  const position = positionResolution(format, steps);
  return format.columns.map((spec) => {
    if (spec.kind === 'position') return position;
    return isDiscrete(spec) ? 0 : columnResolution(format, steps, spec);
  });
}
