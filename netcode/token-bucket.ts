/** A rate limit that allows a burst, and refills at a steady rate. */
export class TokenBucket {
  private tokens: number;

  constructor(
    private readonly rate: { perSecond: number; burst: number },
    private refilledAtMs: number,
  ) {
    this.tokens = rate.burst;
  }

  /** Whether there are `cost` tokens at this time. It takes none. */
  has(cost: number, nowMs: number): boolean {
    const { perSecond, burst } = this.rate;
    this.tokens = Math.min(burst, this.tokens + ((nowMs - this.refilledAtMs) * perSecond) / 1000);
    this.refilledAtMs = nowMs;
    return this.tokens >= cost;
  }

  /** Takes `cost` tokens if there are that many, and says whether it did. */
  spend(cost: number, nowMs: number): boolean {
    if (!this.has(cost, nowMs)) return false;
    this.tokens -= cost;
    return true;
  }
}
