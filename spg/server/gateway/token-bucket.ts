/** A token bucket. */
export class TokenBucket {
  private left: number;

  constructor(
    private readonly rate: { perSecond: number; burst: number },
    private timeMs: number,
  ) {
    this.left = rate.burst;
  }

  spend(cost: number, nowMs: number): boolean {
    const { perSecond, burst } = this.rate;
    this.left = Math.min(burst, this.left + ((nowMs - this.timeMs) * perSecond) / 1000);
    this.timeMs = nowMs;
    if (this.left < cost) return false;
    this.left -= cost;
    return true;
  }
}
