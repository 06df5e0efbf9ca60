// The timing and counting that every case of the messaging benchmark shares, whatever carries its messages.

export const HOPS = 4;

/** Times one iteration (a lap of the ring, or a burst) after another, until the round's time is up. */
export class RoundTimer {
  private durations: number[] = [];
  private endMs = 0;
  private startedMs = 0;
  private begin = (): void => undefined;

  constructor(private readonly onRound: (durations: number[]) => void) {}

  /** Starts a round. `begin` starts one iteration, and `end` must be called when that is complete. */
  run(forMs: number, begin: () => void): void {
    this.durations = [];
    this.begin = begin;
    this.startedMs = performance.now();
    this.endMs = this.startedMs + forMs;
    begin();
  }

  end(): void {
    const nowMs = performance.now();
    this.durations.push(nowMs - this.startedMs);
    this.startedMs = nowMs;
    if (nowMs < this.endMs) this.begin();
    else this.onRound(this.durations);
  }
}

export interface SmallMessage {
  player: number;
  tick: number;
  x: number;
  y: number;
}

export function smallMessage(tick: number): SmallMessage {
  return { player: tick % 256, tick, x: 0.5, y: -0.25 };
}

/** Returns a handler that calls `onComplete` after each whole burst. It throws if a message is lost or out of order. */
export function countBursts(burst: number, onComplete: () => void): (message: SmallMessage) => void {
  let expected = 0;
  return ({ tick }) => {
    if (tick !== expected) throw new Error(`message ${tick} came in place of ${expected}`);
    expected = (expected + 1) % burst;
    if (expected === 0) onComplete();
  };
}
