// What every contestant of the messaging bench does, whatever carries its messages.

export const HOPS = 4;

/** Times one lap after another until a round's time is up. */
export class RoundTimer {
  private durations: number[] = [];
  private endMs = 0;
  private startedMs = 0;
  private begin = (): void => undefined;

  constructor(private readonly onRound: (durations: number[]) => void) {}

  run(forMs: number, begin: () => void): void {
    [this.durations, this.begin, this.startedMs] = [[], begin, performance.now()];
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

/** Says when a burst is whole. A message that is lost or out of order ends the bench. */
export function countBursts(burst: number, onComplete: () => void): (message: SmallMessage) => void {
  let expected = 0;
  return ({ tick }) => {
    if (tick !== expected) throw new Error(`message ${tick} came in place of ${expected}`);
    expected = (expected + 1) % burst;
    if (expected === 0) onComplete();
  };
}
