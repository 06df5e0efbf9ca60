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
  /** The largest position error that the receiver may have. */
  threshold: number;
  /** An update is sent after this long in any case, which makes up for a lost one. By default there is no heartbeat. */
  heartbeat?: number;
}

/** The rule of every threshold sender. `age` is the time since the last update, and `error` the receiver's by now. */
export function isUpdateDue(age: number, error: number, threshold: number, heartbeat: number): boolean {
  return !(age >= 0 && age < heartbeat && error <= threshold);
}

/** The sending side of dead reckoning. It mirrors the receiver's extrapolation, and sends when that is too far off. */
export class ThresholdSender {
  private readonly recent: PositionUpdate[] = [];
  private sent: Reckoning | undefined;

  constructor(private readonly options: SenderOptions) {}

  /**
   * Takes the true position at each step, and gives what to send, if anything. The receiver calls `extrapolate` on it.
   * An update that is not finite is ignored.
   */
  offer(update: PositionUpdate): Reckoning | undefined {
    if (!isFiniteUpdate(update)) return undefined;
    const { time, position } = update;
    const { recent } = this;
    // If the clock has stalled or gone back, the updates that are not earlier than this one are dropped.
    while (recent.length > 0 && recent.at(-1)!.time >= time) recent.pop();
    recent.push({ time, position: [...position] });
    if (recent.length > HISTORY_UPDATES) recent.shift();
    if (this.receiverCanPredict(update)) return undefined;
    this.sent = reckoningOf(recent, this.options.order);
    return this.sent;
  }

  private receiverCanPredict({ time, position }: PositionUpdate): boolean {
    const { threshold, heartbeat = Infinity } = this.options;
    const { sent } = this;
    if (sent?.position.length !== position.length) return false;
    return !isUpdateDue(time - sent.time, distance(extrapolate(sent, time), position), threshold, heartbeat);
  }
}
