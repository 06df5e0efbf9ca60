// The wording that the evaluation's text and its HTML page share.
import type { MotionMethod } from '../../twin/classic/dead-reckoning.js';
import type { VelocitySource } from '../../twin/classic/logged-velocity.js';
import { capitalised, listed, NOT_MEASURED } from '../../wording.js';
import type { Estimate, Method } from '../result.js';

export const METHOD_NAMES: Record<Method | MotionMethod, string> = {
  twin: 'twin',
  learned: 'learned',
  hold: 'hold',
  linear: 'linear',
  quadratic: 'quadratic',
  damped: 'damped',
  velocity: 'velocity',
  dampedVelocity: 'damped velocity',
};

/** The heading of a method's column. The ">" aligns the column to the right. */
export function methodHeading(method: Method): string {
  return `>${capitalised(METHOD_NAMES[method])}`;
}

/** Says which logged columns give each axis its velocity, as in "vx for x, and speed with yaw for z". */
export function listVelocitySources(sources: VelocitySource[]): string {
  return listed(
    sources.map(
      ({ axis, column, heading }) => `${column}${heading ? ` with ${heading.column}` : ''} for ${axis}`,
    ),
  );
}

export function formatEstimate(estimate: Estimate | null, format: (value: number) => string): string {
  if (!estimate) return NOT_MEASURED;
  const { value, interval } = estimate;
  return interval ? `${format(value)} (${format(interval[0])} to ${format(interval[1])})` : format(value);
}

export function formatGapMs(ahead: number, tickRate: number): string {
  const ms = (ahead * 1000) / tickRate;
  return `${ms < 10 ? Number(ms.toPrecision(2)) : Math.round(ms)} ms`;
}

/** The first two columns of a table by gap length. */
export const GAP_HEADINGS = ['>Ticks', '>Gap'];

export function gapCells(ahead: number, tickRate: number): string[] {
  return [String(ahead), formatGapMs(ahead, tickRate)];
}

/** Lists gap lengths, as in "1, 2 and 3 ticks". */
export function listTicks(aheads: number[]): string {
  return `${listed(aheads)} ${aheads.length === 1 && aheads[0] === 1 ? 'tick' : 'ticks'}`;
}
