import type { MotionMethod } from '../twin/classic/dead-reckoning.js';
import type { VelocitySource } from '../twin/classic/logged-velocity.js';
import type { Estimate, Method } from './evaluation.js';

// How figures read, in the text and on the page alike.

/** Stands for a figure that could not be measured. */
export const NONE = '-';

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

export function capitalised(text: string): string {
  return `${text[0]!.toUpperCase()}${text.slice(1)}`;
}

/** For a column of numbers. */
export function methodHeading(method: Method): string {
  return `>${capitalised(METHOD_NAMES[method])}`;
}

/** As in "vx for x, and speed with yaw for z". */
export function sourcesListed(sources: VelocitySource[]): string {
  return listed(
    sources.map(
      ({ axis, column, heading }) => `${column}${heading ? ` with ${heading.column}` : ''} for ${axis}`,
    ),
  );
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${whole(count)} ${count === 1 ? one : many}`;
}

/** Three significant digits, since a game's unit of length may be anything. */
export function amount(value: number | null): string {
  if (value === null) return NONE;
  if (value === 0) return '0';
  if (value >= 1e9 || value < 1e-4) return value.toExponential(1);
  return value >= 999.5 ? whole(value) : value.toPrecision(3);
}

/** One that is not zero never reads as 0.00. */
export function ratio(value: number | null): string {
  if (value !== null && value > 0 && value < 0.005) return value.toPrecision(1);
  return value === null || value >= 100 ? amount(value) : value.toFixed(2);
}

export function percent(share: number | null): string {
  return share === null ? NONE : `${(share * 100).toFixed(share > 0 && share < 0.001 ? 2 : 1)}%`;
}

export function withInterval(estimate: Estimate | null, format: (value: number) => string): string {
  if (!estimate) return NONE;
  const { value, interval } = estimate;
  return interval ? `${format(value)} (${format(interval[0])} to ${format(interval[1])})` : format(value);
}

export function milliseconds(ahead: number, tickRate: number): string {
  const ms = (ahead * 1000) / tickRate;
  return `${ms < 10 ? Number(ms.toPrecision(2)) : Math.round(ms)} ms`;
}

export function listed(items: (string | number)[]): string {
  return new Intl.ListFormat('en-GB').format(items.map(String));
}

/** As in "1, 2 and 3 ticks". */
export function ticksListed(aheads: number[]): string {
  return `${listed(aheads)} ${aheads.length === 1 && aheads[0] === 1 ? 'tick' : 'ticks'}`;
}
