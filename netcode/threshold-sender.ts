import {
  extrapolate,
  HISTORY_UPDATES,
  type Order,
  type PositionUpdate,
  type Reckoning,
  reckoningOf,
} from './dead-reckoning.js';
import { distance, isFiniteUpdate } from './vectors.js';

export interface SenderOptions {
  order: Order;
  /** The error that the receiver may have. */
  threshold: number;
  /** An update goes out after so long in any case, which mends a lost one. By default none does. */
  heartbeat?: number;
}

/** The sending side of dead reckoning. It runs the receiver's extrapolation too, and speaks when that is too far off. */
export class ThresholdSender {
  private readonly recent: PositionUpdate[] = [];
  private sent: Reckoning | undefined;

  constructor(private readonly options: SenderOptions) {}

  /**
   * Takes the true position at each step, and gives what to send, if anything. The receiver calls `extrapolate` on it.
   * One that is not finite is passed over.
   */
  offer(update: PositionUpdate): Reckoning | undefined {
    if (!isFiniteUpdate(update)) return undefined;
    const { time, position } = update;
    const { recent } = this;
    // A clock that has stalled or gone back leaves updates that are not before this one.
    while (recent.length > 0 && recent.at(-1)!.time >= time) recent.pop();
    if (recent.push({ time, position: [...position] }) > HISTORY_UPDATES) recent.shift();
    return this.isKnown(update) ? undefined : (this.sent = reckoningOf(recent, this.options.order));
  }

  private isKnown({ time, position }: PositionUpdate): boolean {
    const { threshold, heartbeat = Infinity } = this.options;
    const { sent } = this;
    if (sent?.position.length !== position.length) return false;
    const age = time - sent.time;
    return age >= 0 && age < heartbeat && distance(extrapolate(sent, time), position) <= threshold;
  }
}
