import type { Frame, GS } from './wire.generated.js';

/** The most recent frames of a stream of GS messages, with each rollback's corrections applied. */
export class FrameHistory {
  constructor(
    private readonly historyTicks: number,
    /** The frames by tick. */
    readonly frames = new Map<number, Frame>(),
  ) {}

  /** Returns the ticks whose frames are new or revised, oldest first. */
  add({ frame, revised }: GS): number[] {
    for (const each of [...revised, frame]) this.frames.set(each.tick, each);
    for (const tick of this.frames.keys())
      if (tick <= frame.tick - this.historyTicks) this.frames.delete(tick);
    return [...revised, frame].map(({ tick }) => tick);
  }

  at(tick: number): Frame | undefined {
    return this.frames.get(tick);
  }
}
