/** The highest value of a counter so far, which starts afresh when the counter has gone back for good. */
export class HighWaterMark {
  value = -Infinity;

  private lastBehind = Infinity;
  private timesBehind = 0;

  /** It takes `confirmations` values in a row, each over `tolerance` below the mark and none below the one before. */
  constructor(
    private readonly confirmations: number,
    private readonly tolerance = 0,
  ) {}

  /** Whether this value shows that the counter has restarted. */
  offer(value: number): boolean {
    if (value >= this.value - this.tolerance) {
      [this.value, this.timesBehind] = [Math.max(this.value, value), 0];
      return false;
    }
    this.timesBehind = value >= this.lastBehind ? this.timesBehind + 1 : 1;
    this.lastBehind = value;
    if (this.timesBehind < this.confirmations) return false;
    [this.value, this.timesBehind] = [value, 0];
    return true;
  }
}
