import {
  extrapolate,
  type Order,
  type PositionUpdate,
  type Reckoning,
  reckoningOf,
} from './dead-reckoning.js';
import { distance } from './vectors.js';

export interface SenderOptions {
  order: Order;
  /** The error that the receiver may have. */
  threshold: number;
  /** An update goes out after so long in any case, which mends a lost one. By default none does. */
  heartbeat?: number;
}

/** The sending side of dead reckoning. It runs the receiver's extrapolation too, and speaks when that is too far off. */
export class ThresholdSender {
  private recent: PositionUpdate[] = [];
  private sent: Reckoning | undefined;

  constructor(private readonly options: SenderOptions) {}

  /** Takes the true position at each step, and gives what to send, if anything. The receiver calls `extrapolate` on it. */
  offer({ time, position }: PositionUpdate): Reckoning | undefined {
    const { order, threshold, heartbeat = Infinity } = this.options;
    const { sent } = this;
    this.recent = [...this.recent.slice(-2), { time, position: [...position] }];
    const isKnown =
      sent && time - sent.time < heartbeat && distance(extrapolate(sent, time), position) <= threshold;
    return isKnown ? undefined : (this.sent = reckoningOf(this.recent, order));
  }
}
