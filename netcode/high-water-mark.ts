/**
 * Tracks the highest value of a counter, and tells a restart of the counter from values that only arrive out of order.
 */
export class HighWaterMark {
  value = -Infinity;

  private lastBehind = Infinity;
  private timesBehind = 0;

  /**
   * A restart is `confirmations` values in a row that are more than `tolerance` below the mark, and do not decrease.
   */
  constructor(
    private readonly confirmations: number,
    private readonly tolerance = 0,
  ) {}

  /** Records a value, and returns whether it shows that the counter has restarted. */
  offer(value: number): boolean {
    if (value >= this.value - this.tolerance) {
      this.value = Math.max(this.value, value);
      this.timesBehind = 0;
      return false;
    }
    this.timesBehind = value >= this.lastBehind ? this.timesBehind + 1 : 1;
    this.lastBehind = value;
    if (this.timesBehind < this.confirmations) return false;
    this.value = value;
    this.timesBehind = 0;
    return true;
  }
}
