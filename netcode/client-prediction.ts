import { HighWaterMark } from './high-water-mark.js';

/** Returns the state after an action. It must not change the state that it is given. */
export type Step<State, Action> = (state: State, action: Action) => State;

/** This is ten seconds of actions at 60 Hz. */
const MAX_PENDING = 600;
/** This many out-of-date states in a row mean that the sequence numbers have restarted. Jitter reorders fewer. */
const RESTART_STATES = 8;

/**
 * Client-side prediction with server reconciliation. The client's own actions take effect at once. When a state arrives
 * from the server, the client resets to it and replays the actions that the server has not yet acknowledged. This also
 * settles conflicts, because the server's order of actions wins.
 */
export class ClientPrediction<State, Action> {
  private pending: { sequence: number; action: Action }[] = [];
  private lastSequence = -1;
  /** The last sequence number that the most recently accepted state acknowledged. */
  private acknowledged = -Infinity;
  private readonly highestAck = new HighWaterMark(RESTART_STATES);

  /** With more than `maxPending` unacknowledged actions, the oldest is dropped. */
  constructor(
    private predicted: State,
    private readonly step: Step<State, Action>,
    private readonly maxPending = MAX_PENDING,
  ) {}

  get state(): State {
    return this.predicted;
  }

  /**
   * Applies an action, and returns the sequence number to send with it. The caller may supply the number, such as a
   * tick. A number below the last one restarts the sequence.
   */
  act(action: Action, sequence = this.lastSequence + 1): number {
    const { lastSequence } = this;
    if (sequence === lastSequence || !(Math.abs(sequence) <= Number.MAX_SAFE_INTEGER))
      throw new RangeError(`action ${sequence} cannot follow action ${lastSequence}`);
    if (sequence > this.acknowledged) this.predicted = this.step(this.predicted, action);
    // An action from before a restart is dropped only when two numbers in a row are below it. A single wrong
    // number therefore loses no action.
    const retained = this.pending.filter((each) => each.sequence < sequence || each.sequence <= lastSequence);
    this.pending = [...retained, { sequence, action }].slice(-this.maxPending);
    this.lastSequence = sequence;
    return sequence;
  }

  /**
   * Takes a state in which the server has applied every action up to `acknowledged`. An out-of-date state is ignored.
   */
  reconcile(state: State, acknowledged: number): void {
    if (Number.isNaN(acknowledged)) return;
    const { lastSequence, highestAck } = this;
    // A number far above all others may be an outlier, which must not make later states look out of date.
    const isOutlier =
      acknowledged > Math.max(lastSequence, this.acknowledged, highestAck.value) + this.maxPending;
    if (!isOutlier) highestAck.offer(acknowledged);
    if (acknowledged < highestAck.value) return;
    // For the same reason, an action is forgotten only when two states have acknowledged it.
    const settled = Math.min(acknowledged, this.acknowledged);
    this.acknowledged = acknowledged;
    this.pending = this.pending.filter(({ sequence }) => sequence > settled);
    this.predicted = this.pending
      .filter(({ sequence }) => sequence > acknowledged && sequence <= lastSequence)
      .reduce((before, { action }) => this.step(before, action), state);
  }
}
