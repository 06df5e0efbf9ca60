/** A game's time scales, in ticks. They follow from its tick rate and from how far apart its rows are. */
export interface TimeScales {
  /** The prediction horizons: the gap lengths that the networks are trained at. Gaps in between are interpolated. */
  horizons: number[];
  /** How many ticks back the features sample the history. */
  lags: number[];
  /** Rows that are further apart than this are not continuous play. */
  maxGap: number;
  /** The longest gap that is predicted. A player who is silent for longer has left. */
  maxAhead: number;
  /** No prediction reads rows that are older than this. */
  lookBack: number;
}

/** The horizons in sixtieths of a second, or in ticks for a game whose ticks are longer than that. */
const HORIZONS = [1, 2, 3, 4, 6, 9, 12, 15, 18, 24, 30, 45, 60];
/** The lags, in units of half the usual distance between a player's rows. */
const LAGS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
const SILENCE_SECONDS = 5;
/** How many of a player's latest rows a scene holds. It covers the longest lag, and more history does not help. */
export const WINDOW_ROWS = 64;

/** How many of the nearest other player's rows a scene holds. */
export function nearestRowsFor(windowRows: number): number {
  return Math.ceil(windowRows / 4);
}

/** The index of the first horizon that is at least `gap`, or else of the last one. */
export function horizonIndex(horizons: number[], gap: number): number {
  const index = horizons.findIndex((horizon) => horizon >= gap);
  return index < 0 ? horizons.length - 1 : index;
}

export function computeTimeScales(tickRate: number, spacing: number): TimeScales {
  const horizons = HORIZONS.map((horizon) => Math.round(horizon * Math.max(1, tickRate / 60)));
  const lags = LAGS.map((lag) => lag * Math.max(1, Math.floor(spacing / 2)));
  const maxGap = Math.max(Math.ceil(tickRate / 2), 4 * spacing, 8);
  const maxAhead = Math.max(Math.ceil(SILENCE_SECONDS * tickRate), 2 * horizons.at(-1)!, 2 * maxGap);
  return { horizons, lags, maxGap, maxAhead, lookBack: WINDOW_ROWS * spacing + 4 * maxGap };
}
