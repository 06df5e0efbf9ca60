/** An offset that follows a target at a bounded rate, so that a clock which adds it neither jumps nor runs back. */
export class Slew {
  private offset: number | undefined;
  private time = 0;

  /** `rate` is the most that it moves for each unit of time. It jumps to a target that is over `jump` away. */
  constructor(
    private readonly rate: number,
    private readonly jump: number,
  ) {}

  towards(target: number, time: number): number {
    const gap = target - (this.offset ?? Infinity);
    const most = this.rate * Math.max(0, time - this.time);
    this.time = time;
    this.offset = Math.abs(gap) > this.jump ? target : this.offset! + Math.max(-most, Math.min(most, gap));
    return this.offset;
  }
}
