/** Gives the next state, and leaves the one that it was given as it is. */
export type Step<State, Action> = (state: State, action: Action) => State;

/** Ten seconds at 60 Hz. */
const MAX_PENDING = 600;

/**
 * A client's own actions take effect at once. Whenever the server's state comes, it resets to that, and applies the
 * actions that the server has not acknowledged again. That also settles conflicts: the server's order wins.
 */
export class ClientPrediction<State, Action> {
  private pending: { sequence: number; action: Action }[] = [];
  private lastSequence = -1;
  private acknowledged = -Infinity;

  /** Past `maxPending` unacknowledged actions, the oldest is forgotten. */
  constructor(
    private predicted: State,
    private readonly step: Step<State, Action>,
    private readonly maxPending = MAX_PENDING,
  ) {}

  get state(): State {
    return this.predicted;
  }

  /** Applies an action, and returns the number to send it under. That may be the caller's own, such as a tick. */
  act(action: Action, sequence = this.lastSequence + 1): number {
    if (!(sequence > this.lastSequence))
      throw new RangeError(`action ${sequence} cannot follow action ${this.lastSequence}`);
    this.lastSequence = sequence;
    if (sequence <= this.acknowledged) return sequence;
    if (this.pending.push({ sequence, action }) > this.maxPending) this.pending.shift();
    this.predicted = this.step(this.predicted, action);
    return sequence;
  }

  /** Takes a state in which the server has dealt with every action up to `acknowledged`. An overtaken one is ignored. */
  reconcile(state: State, acknowledged: number): void {
    if (acknowledged < this.acknowledged) return;
    this.acknowledged = acknowledged;
    this.pending = this.pending.filter(({ sequence }) => sequence > acknowledged);
    this.predicted = this.pending.reduce((before, { action }) => this.step(before, action), state);
  }
}
