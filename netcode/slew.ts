/** It is below 1, so that a clock which adds the offset still moves forwards. */
const CATCH_UP_RATE = 0.9;

/**
 * Clock slewing: an offset that follows a target at a bounded rate, so that a clock which adds it neither jumps nor
 * runs back.
 */
export class Slew {
  private offset: number | undefined;
  private time = 0;

  /** `rate` is the most that the offset moves per unit of time. It jumps to a target that is more than `jump` away. */
  constructor(
    private readonly rate: number,
    private readonly jump: number,
  ) {}

  /**
   * Moves the offset towards the target, and returns it. The part of the gap that exceeds `slack` is closed at the
   * catch-up rate. A target or a time that is not finite changes nothing.
   */
  towards(target: number, time: number, slack = Infinity): number {
    if (!Number.isFinite(target) || !Number.isFinite(time)) return this.offset ?? target;
    const gap = target - (this.offset ?? Infinity);
    const elapsed = Math.max(0, time - this.time);
    const catchUpStep = Math.min(CATCH_UP_RATE * elapsed, Math.abs(gap) - slack);
    const maxStep = Math.max(this.rate * elapsed, catchUpStep);
    this.time = time;
    const isReached = Math.abs(gap) > this.jump || Math.abs(gap) <= maxStep;
    this.offset = isReached ? target : this.offset! + Math.sign(gap) * maxStep;
    return this.offset;
  }
}
