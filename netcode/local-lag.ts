import type { Step } from './client-prediction.js';

export interface TimedAction<Action> {
  /** When its peer sent it. A peer sends at most one action at a time. */
  time: number;
  peer: number;
  action: Action;
}

/** With more waiting actions than this, the half that lies furthest ahead is dropped. */
const MAX_WAITING = 16_384;
/** A step forwards by more than this many times the lag is a clock jump. */
const JUMP_LAGS = 1000;

interface Waiting<Action> extends TimedAction<Action> {
  /**
   * An action that an unconfirmed clock jump made due stays queued until its true time, so that repeats are still
   * dropped.
   */
  isApplied: boolean;
}

function inOrder<Action>(a: TimedAction<Action>, b: TimedAction<Action>): number {
  return a.time - b.time || a.peer - b.peer;
}

function keyOf({ time, peer }: TimedAction<unknown>): string {
  return `${time} ${peer}`;
}

/**
 * Local lag, or input delay. Every peer, the sender too, applies an action a fixed time after it was sent, in order of
 * time and then of peer. If the lag covers the slowest link, all see the same sequence, and nothing is ever undone.
 */
export class LocalLag<State, Action> {
  private readonly waiting = new Map<string, Waiting<Action>>();
  private now = -Infinity;
  /** The time that the clock seemed to jump to at the last `advance`. The next call shows whether it really did. */
  private jumpedTo: number | undefined;

  constructor(
    private current: State,
    private readonly step: Step<State, Action>,
    private readonly lag: number,
  ) {}

  get state(): State {
    return this.current;
  }

  /**
   * Queues an action. It returns false if the action's time has passed or is not finite, which means that this peer is
   * out of step, unless the action is a repeat. A repeat of an action that is still waiting is dropped.
   */
  add(timed: TimedAction<Action>): boolean {
    const { waiting } = this;
    if (!Number.isFinite(timed.time) || timed.time + this.lag <= this.now) return false;
    const key = keyOf(timed);
    if (!waiting.has(key)) waiting.set(key, { ...timed, isApplied: false });
    if (waiting.size > MAX_WAITING) {
      for (const furthest of [...waiting.values()].sort(inOrder).slice(MAX_WAITING / 2))
        waiting.delete(keyOf(furthest));
    }
    return waiting.has(key);
  }

  /** Applies every action that is due by `now`, and returns the state. A time that is not finite is ignored. */
  advance(now: number): State {
    if (!Number.isFinite(now)) return this.current;
    const { lag, jumpedTo, now: before } = this;
    const isJump = this.isJump(before, now);
    const isConfirmed = isJump && jumpedTo !== undefined && !this.isJump(jumpedTo, now);
    this.jumpedTo = isJump && !isConfirmed ? now : undefined;
    if (isConfirmed) this.now = now;
    else if (!isJump) this.now = Math.max(before, now);
    // Actions from before the clock went back are applied at once. They would otherwise wait for it to get there again.
    const isStranded = (time: number): boolean => isConfirmed && time > now + lag && time <= before + lag;
    const due = [...this.waiting.values()].filter(({ time }) => time + lag <= now || isStranded(time));
    for (const timed of due.sort(inOrder)) {
      const { time, action, isApplied } = timed;
      timed.isApplied = true;
      if (time + lag <= this.now || isStranded(time)) this.waiting.delete(keyOf(timed));
      if (!isApplied) this.current = this.step(this.current, action);
    }
    return this.current;
  }

  private isJump(from: number, to: number): boolean {
    const { lag } = this;
    return to < from - lag || (lag > 0 && from > -Infinity && to > from + JUMP_LAGS * lag);
  }
}
