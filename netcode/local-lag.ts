import type { Step } from './client-prediction.js';

export interface TimedAction<Action> {
  /** When its peer sent it. A peer sends at most one action at a time. */
  time: number;
  peer: number;
  action: Action;
}

/**
 * Every peer, the sender too, applies an action a fixed time after it was sent, in order of time and then of peer.
 * If the lag covers the slowest link, all see the same sequence, and nothing is ever undone.
 */
export class LocalLag<State, Action> {
  private waiting: TimedAction<Action>[] = [];
  private now = -Infinity;

  constructor(
    private current: State,
    private readonly step: Step<State, Action>,
    private readonly lag: number,
  ) {}

  get state(): State {
    return this.current;
  }

  /** False if its time has passed: unless it is a copy, this peer is then out of step. A waiting one's copy is dropped. */
  add(timed: TimedAction<Action>): boolean {
    if (timed.time + this.lag <= this.now) return false;
    if (!this.waiting.some(({ time, peer }) => time === timed.time && peer === timed.peer))
      this.waiting.push(timed);
    return true;
  }

  /** Applies all that is due by `now`. */
  advance(now: number): State {
    this.now = Math.max(this.now, now);
    const isDue = ({ time }: TimedAction<Action>): boolean => time + this.lag <= this.now;
    const due = this.waiting.filter(isDue).sort((a, b) => a.time - b.time || a.peer - b.peer);
    this.waiting = this.waiting.filter((timed) => !isDue(timed));
    return (this.current = due.reduce((state, { action }) => this.step(state, action), this.current));
  }
}
