import { clamp } from '../../game/layout.js';
import type { GSp } from '../../game/messages/wire.generated.js';
import type { Block } from '../evidence-filter.js';

export type Side = 'high' | 'low';

/** A figure of play that cheating may move. What is usual for it is learned from honest players. */
export interface Signal {
  name: string;
  /** Signs of one family share one part of the false-alarm budget. */
  family: string;
  /** The furthest that one block can be from the usual. No block alone may raise a flag. */
  reach: number;
  /** Honest players are taken to differ by at least this, however alike those in training were. */
  minSpread: number;
  /** Whether it counts rare events. Their number falls off much faster than the tail of a measurement does. */
  isCount?: boolean;
  /** The reason, in plain words, for each side on which the sign counts. */
  reasons: Partial<Record<Side, (value: number, usual: number) => string>>;
}

/** Adds to what a block says of a sign, by its place in the reader's `signs`. A whole block weighs about 1. */
export type Observe = (block: number, signal: number, value: number, weight: number) => void;

export interface SignalSource {
  readonly signals: Signal[];
  read(blocks: Block[], observe: Observe, answers: GSp[]): void;
}

/** For each sign in turn, the weighted sum of its values and then the sum of their weights. */
export type SignalSums = Float64Array;

/** A share, as a reason gives it. */
export function formatWholePercent(share: number): string {
  return `${Math.round(100 * clamp(share, 0, 1))}%`;
}
