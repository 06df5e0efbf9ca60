import { HighWaterMark } from './high-water-mark.js';

/** Gives the next state, and leaves the one that it was given as it is. */
export type Step<State, Action> = (state: State, action: Action) => State;

/** Ten seconds at 60 Hz. */
const MAX_PENDING = 600;
/** So many states in a row that seem overtaken show that the numbers have restarted. Jitter reorders fewer. */
const RESTART_STATES = 8;

/**
 * A client's own actions take effect at once. Whenever the server's state comes, it resets to that, and applies the
 * actions that the server has not acknowledged again. That also settles conflicts: the server's order wins.
 */
export class ClientPrediction<State, Action> {
  private pending: { sequence: number; action: Action }[] = [];
  private lastSequence = -1;
  /** By the state that was taken last. */
  private acknowledged = -Infinity;
  private readonly newest = new HighWaterMark(RESTART_STATES);

  /** Past `maxPending` unacknowledged actions, the oldest is forgotten. */
  constructor(
    private predicted: State,
    private readonly step: Step<State, Action>,
    private readonly maxPending = MAX_PENDING,
  ) {}

  get state(): State {
    return this.predicted;
  }

  /**
   * Applies an action, and returns the number to send it under. That may be the caller's own, such as a tick.
   * A lower one than the last restarts the count.
   */
  act(action: Action, sequence = this.lastSequence + 1): number {
    const { lastSequence } = this;
    if (sequence === lastSequence || !(Math.abs(sequence) <= Number.MAX_SAFE_INTEGER))
      throw new RangeError(`action ${sequence} cannot follow action ${lastSequence}`);
    if (sequence > this.acknowledged) this.predicted = this.step(this.predicted, action);
    // An action from before a restart goes once two numbers in a row are below it, so one stray number loses none.
    const kept = this.pending.filter((each) => each.sequence < sequence || each.sequence <= lastSequence);
    this.pending = [...kept, { sequence, action }].slice(-this.maxPending);
    this.lastSequence = sequence;
    return sequence;
  }

  /** Takes a state in which the server has dealt with every action up to `acknowledged`. An overtaken one is ignored. */
  reconcile(state: State, acknowledged: number): void {
    if (Number.isNaN(acknowledged)) return;
    const { lastSequence, newest } = this;
    // A number far past all others may be a stray, which must not make later states look overtaken.
    const isLeap = acknowledged > Math.max(lastSequence, this.acknowledged, newest.value) + this.maxPending;
    if (!isLeap) newest.offer(acknowledged);
    if (acknowledged < newest.value) return;
    // For the same reason, an action is forgotten only when two states have acknowledged it.
    const settled = Math.min(acknowledged, this.acknowledged);
    this.acknowledged = acknowledged;
    this.pending = this.pending.filter(({ sequence }) => sequence > settled);
    this.predicted = this.pending
      .filter(({ sequence }) => sequence > acknowledged && sequence <= lastSequence)
      .reduce((before, { action }) => this.step(before, action), state);
  }
}
