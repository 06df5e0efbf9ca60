import { FrameHistory } from './history.js';
import type { Frame, GS } from './wire.generated.js';

/**
 * Turns a stream of GS messages into the final frame of each tick, in order. A frame is final once no rollback can
 * change it. After a missed GS, the frames that it may have revised are left out.
 */
export class FinalFrames {
  private readonly unconfirmed = new FrameHistory(Infinity);

  /** Returns the frames that have become final. */
  add(state: GS): Frame[] {
    this.unconfirmed.add(state);
    return this.upTo(state.confirmedTick);
  }

  /** Removes and returns the frames up to a tick. Give no tick at the end of the match, when every frame is final. */
  upTo(confirmedTick = Infinity): Frame[] {
    return this.unconfirmed.takeUpTo(confirmedTick).filter(({ tick }) => tick >= 0);
  }
}
