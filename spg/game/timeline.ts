// Converts between ticks and times on the run's clock, and sets the limits of prediction and rollback.
import type { Layout } from './layout.generated.js';

/** A stand-in may replace a player's input for this many ticks after their last real one. */
export const MAX_PREDICTED_TICKS = 30;
export const MAX_ROLLBACK_TICKS = 30;
/** Lag compensation rewinds a shot by at most this many ticks. */
export const MAX_REWIND_TICKS = 30;
/**
 * A client runs ahead of the server by its link's usual delay, up to this. Tick 0 is due this many ticks into the
 * run.
 */
export const MAX_LEAD_TICKS = 30;

/** Keeps a time of exactly N ticks from being rounded down to N - 1, however long the match. */
const ROUNDING_TICKS = 1e-3;

export function tickMs({ tickRate }: Layout): number {
  return 1000 / tickRate;
}

/** The time at which a tick's input should reach the gateway. */
export function arrivalMs(layout: Layout, tick: number): number {
  return (MAX_LEAD_TICKS + tick) * tickMs(layout);
}

/**
 * The time at which the GSE simulates a tick, with or without its input. Half a tick covers the hop from the gateway.
 */
export function deadlineMs(layout: Layout, tick: number, bufferTicks: number): number {
  return arrivalMs(layout, tick + bufferTicks + 0.5);
}

/** The last tick whose deadline has come. */
export function dueTick(layout: Layout, nowMs: number, bufferTicks: number): number {
  return Math.floor((nowMs - deadlineMs(layout, 0, bufferTicks)) / tickMs(layout) + ROUNDING_TICKS);
}

/** The tick whose input should reach the gateway at this time. It is negative before the match. */
export function arrivingTick(layout: Layout, nowMs: number): number {
  return Math.floor(nowMs / tickMs(layout) + ROUNDING_TICKS) - MAX_LEAD_TICKS;
}
