/** Under 1, so that a clock which adds the offset still moves on. */
const CATCH_UP_RATE = 0.9;

/** An offset that follows a target at a bounded rate, so that a clock which adds it neither jumps nor runs back. */
export class Slew {
  private offset: number | undefined;
  private time = 0;

  /** `rate` is the most that it moves for each unit of time. It jumps to a target that is over `jump` away. */
  constructor(
    private readonly rate: number,
    private readonly jump: number,
  ) {}

  /** As much of the gap as is over `slack` is closed quickly. A target or a time that is not finite changes nothing. */
  towards(target: number, time: number, slack = Infinity): number {
    if (!Number.isFinite(target) || !Number.isFinite(time)) return this.offset ?? target;
    const gap = target - (this.offset ?? Infinity);
    const elapsed = Math.max(0, time - this.time);
    const most = Math.max(this.rate * elapsed, Math.min(CATCH_UP_RATE * elapsed, Math.abs(gap) - slack));
    this.time = time;
    const isReached = Math.abs(gap) > this.jump || Math.abs(gap) <= most;
    this.offset = isReached ? target : this.offset! + Math.sign(gap) * most;
    return this.offset;
  }
}
