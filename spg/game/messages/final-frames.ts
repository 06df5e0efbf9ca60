import type { Frame, GS } from './wire.generated.js';

/**
 * Turns a stream of GS messages into the final frame of each tick, in order. A frame is final once no rollback can
 * change it.
 */
export class FinalFrames {
  private readonly unconfirmed = new Map<number, Frame>();
  private latestTick = -Infinity;

  /**
   * Returns the frames that have become final. A missed GS may have revised the unconfirmed frames, so a gap drops
   * them.
   */
  add({ frame, revised, confirmedTick }: GS): Frame[] {
    if (frame.tick > this.latestTick + 1) this.unconfirmed.clear();
    this.latestTick = frame.tick;
    for (const each of [...revised, frame]) this.unconfirmed.set(each.tick, each);
    return this.upTo(confirmedTick);
  }

  /** Removes and returns the frames up to a tick. Give no tick at the end of the match, when every frame is final. */
  upTo(confirmedTick = Infinity): Frame[] {
    const frames = [...this.unconfirmed.values()].filter(({ tick }) => tick <= confirmedTick);
    for (const { tick } of frames) this.unconfirmed.delete(tick);
    return frames.filter(({ tick }) => tick >= 0);
  }
}
