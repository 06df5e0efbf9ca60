// Compares the rows of a signal's trace with their honest range.
import { clamp } from '../../game/layout.js';
import type { Excerpt } from './result.js';

export type Trace = NonNullable<Excerpt['trace']>;

/** A row that has a value and an honest range. The range may be open at one end. */
export interface ComparedRow {
  row: number;
  value: number;
  low: number | null;
  high: number | null;
  /** The value of the range that is nearest to the row's own. */
  nearest: number;
  /** The distance from that value, which is 0 within the range. */
  excess: number;
}

export function comparedRows({ values, low: lows, high: highs }: Trace): ComparedRow[] {
  return values.flatMap((value, row) => {
    const [low, high] = [lows[row]!, highs[row]!];
    if (value === null || (low === null && high === null)) return [];
    const nearest = clamp(value, low ?? -Infinity, high ?? Infinity);
    return { row, value, low, high, nearest, excess: Math.abs(value - nearest) };
  });
}

export function outsideRows(rows: ComparedRow[]): ComparedRow[] {
  return rows.filter(({ excess }) => excess > 0);
}

/** Of the rows outside their range, the one with the median excess. */
export function typicalOutsideRow(rows: ComparedRow[]): ComparedRow | undefined {
  const outside = outsideRows(rows).sort((a, b) => a.excess - b.excess);
  return outside[Math.floor(outside.length / 2)];
}

/** How plainly a trace leaves the honest range: 0 if it never does, and otherwise from a half up to 1. */
export function clarityOf(trace: Trace | undefined): number {
  const typical = trace && typicalOutsideRow(comparedRows(trace));
  return typical ? (1 + typical.excess / (typical.excess + Math.abs(typical.nearest))) / 2 : 0;
}
