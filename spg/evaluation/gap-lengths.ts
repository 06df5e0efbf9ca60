import { InputError } from '../../aif/sdk/index.js';

/** A gap length: a whole number of ticks, or a time such as "200ms" or "0.5s". */
export type Ahead = number | string;

/** The limit on `--velocity-ticks`. The quadratic baseline needs twice as many rows of history. */
export const MAX_VELOCITY_TICKS = 1000;
const MAX_AHEADS = 64;
const MAX_TICKS = 1_000_000;
const TIME = /^(\d+(?:\.\d+)?|\.\d+)\s*(ms|s)$/i;

/** Returns NaN for text that is neither a whole number nor a time. */
function parseTicks(ahead: Ahead, tickRate: number): number {
  const text = String(ahead).trim();
  const [, amount, unit] = TIME.exec(text) ?? [];
  if (unit === undefined) return /^\d+$/.test(text) ? Number(text) : NaN;
  const unitsPerSecond = unit.toLowerCase() === 'ms' ? 1000 : 1;
  const ticks = (Number(amount) * tickRate) / unitsPerSecond;
  return ticks > 0 ? Math.max(1, Math.round(ticks)) : 0;
}

/** Converts gap lengths to ticks, sorted and without repeats. A time is rounded to whole ticks, and to at least one. */
export function aheadsInTicks(aheads: readonly Ahead[], tickRate: number): number[] {
  if (aheads.length === 0 || aheads.length > MAX_AHEADS)
    throw new InputError(`--ahead: has ${aheads.length} gap lengths. Give from 1 to ${MAX_AHEADS}.`);
  const all = aheads.map((ahead) => {
    const ticks = parseTicks(ahead, tickRate);
    if (ticks >= 1 && ticks <= MAX_TICKS) return ticks;
    throw new InputError(
      `--ahead: ${JSON.stringify(ahead)} is no gap length. ` +
        `Give whole ticks from 1 to ${MAX_TICKS}, or a time, as in "6,12" or "200ms".`,
    );
  });
  return [...new Set(all)].sort((a, b) => a - b);
}
