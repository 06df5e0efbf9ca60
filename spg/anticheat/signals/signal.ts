import { clamp } from '../../game/layout.js';
import type { Block } from '../evidence-filter.js';

export type Side = 'high' | 'low';

/** A statistic of play that cheating may shift. Its baseline is learned from honest players. */
export interface Signal {
  name: string;
  /** Each family gets an equal part of the false-alarm budget, which its signals share. */
  family: string;
  /** Whether it asks if the game's rules allow this play, or if a person would play so. */
  asks: 'game' | 'person';
  /** What its value is, as the label of a chart's axis. */
  label: string;
  /** The furthest that one block can be from the honest mean. The test uses it to cap what one block counts for. */
  reach: number;
  /** A floor on the standard deviation between honest players, since those in training may be very alike. */
  minSpread: number;
  /** Whether the signal counts rare events. The tail of a count falls off much faster than that of a measurement. */
  isCount?: boolean;
  /** Whether its value is a rate of events, which cannot be negative. Its z-score is then a deviance. */
  isRate?: boolean;
  /** Whether it only ranks players, because honest equipment can move it as far as a cheat does. It never raises a flag. */
  isAdvisory?: boolean;
  /** Whether it comes from the twin's networks, which read every column, so that any patch may mislead it. */
  isPredicted?: boolean;
  /** For each side on which the signal counts, the reason that a flag gives in plain words. */
  reasons: Partial<Record<Side, (value: number, honestMean: number) => string>>;
}

/**
 * Records one observation. `signal` is an index into the source's own `signals`. The observations of a whole block
 * weigh about 1 together, and a value that is not finite is ignored.
 */
export type Observe = (signal: number, value: number, weight: number) => void;

/** Measures a group of signals from a block's rows alone, with no help from the twin's networks. */
export interface SignalSource {
  readonly signals: Signal[];
  measure(block: Block, observe: Observe): void;
  /** What a signal is taken from, row by row, for a report to draw. */
  trace?(block: Block, signal: number): SignalTrace | undefined;
}

/** A quantity in the game's own units, with an entry for each row of a block. An unknown entry is NaN. */
export interface SignalTrace {
  /** What it is, with its unit, as in "Speed, in units a second". */
  label: string;
  values: number[];
  /** The range of honest players at each row. */
  low: number[];
  high: number[];
}

/** Holds two numbers for each signal: the weighted sum of its values, and then the sum of their weights. */
export type SignalSums = Float64Array;

export function newSums(signalCount: number): SignalSums {
  return new Float64Array(2 * signalCount);
}

export function addObservation(sums: SignalSums, signal: number, value: number, weight: number): void {
  sums[2 * signal]! += value * weight;
  sums[2 * signal + 1]! += weight;
}

export function weightedSum(sums: SignalSums, signal: number): number {
  return sums[2 * signal]!;
}

export function totalWeight(sums: SignalSums, signal: number): number {
  return sums[2 * signal + 1]!;
}

/** A view in which `signal` is the only one, at index 0. */
export function sumsOfSignal(sums: SignalSums, signal: number): SignalSums {
  return sums.subarray(2 * signal, 2 * signal + 2);
}

export function formatWholePercent(share: number): string {
  return `${Math.round(100 * clamp(share, 0, 1))}%`;
}
