/** A game's spans of time, in ticks. They follow from its tick rate, and from how far apart its rows are. */
export interface TimeScales {
  /** The gap lengths that motion is learned at. */
  horizons: number[];
  /** How far back motion is looked at. */
  lags: number[];
  /** Rows further apart than this are not one stretch of play. */
  maxGap: number;
  /** A player who is silent for longer has left. */
  maxAhead: number;
  /** No prediction looks further back. */
  lookBack: number;
}

/** In sixtieths of a second, or in ticks where those are longer. */
const AHEADS = [1, 2, 3, 4, 6, 9, 12, 15, 18, 24, 30, 45, 60];
/** In steps of half the usual distance between rows. */
const LAGS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
const SILENCE_SECONDS = 5;
/** How many of a player's latest rows a scene holds. It covers the longest lag, and more history is worth nothing. */
export const WINDOW_ROWS = 64;

/** The first of the gap lengths that is not below `ahead`, or else the last. */
export function horizonIndex(horizons: number[], ahead: number): number {
  const knot = horizons.findIndex((each) => each >= ahead);
  return knot < 0 ? horizons.length - 1 : knot;
}

export function computeTimeScales(tickRate: number, spacing: number): TimeScales {
  const horizons = AHEADS.map((ahead) => Math.round(ahead * Math.max(1, tickRate / 60)));
  const lags = LAGS.map((lag) => lag * Math.max(1, Math.floor(spacing / 2)));
  const maxGap = Math.max(Math.ceil(tickRate / 2), 4 * spacing, 8);
  const maxAhead = Math.max(Math.ceil(SILENCE_SECONDS * tickRate), 2 * horizons.at(-1)!, 2 * maxGap);
  return { horizons, lags, maxGap, maxAhead, lookBack: WINDOW_ROWS * spacing + 4 * maxGap };
}
