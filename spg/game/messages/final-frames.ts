import type { Frame, GS } from './wire.generated.js';

/** Turns a match's GS into each tick after its last rollback, in order. */
export class FinalFrames {
  private readonly unconfirmed = new Map<number, Frame>();
  private latestTick = -Infinity;

  /** A GS that was missed may have revised the frames before it, so those are left out. */
  add({ frame, revised, confirmedTick }: GS): Frame[] {
    if (frame.tick > this.latestTick + 1) this.unconfirmed.clear();
    this.latestTick = frame.tick;
    for (const each of [...revised, frame]) this.unconfirmed.set(each.tick, each);
    return this.upTo(confirmedTick);
  }

  /** At the match's end, every tick is final. */
  upTo(confirmedTick = Infinity): Frame[] {
    const frames = [...this.unconfirmed.values()].filter(({ tick }) => tick <= confirmedTick);
    for (const { tick } of frames) this.unconfirmed.delete(tick);
    return frames.filter(({ tick }) => tick >= 0);
  }
}
