import type { Arrival, MatchCopy } from '../wire.generated.js';

/**
 * A new copy is due when the request log reaches either size. That bounds both the gateway's memory and the
 * time that a replica needs to catch up.
 */
const COPY_AFTER = { requests: 64, length: 256 * 1024 };

/**
 * The gateway's backup of a match, from which any replica can take it over: a checkpoint (the copy), and a
 * log of the requests answered since.
 */
export class PooledMatch {
  /** The index of the replica that serves it. It is undefined while no replica is up. */
  replica: number | undefined;
  /** How many of its requests are queued for its replica, or in flight. */
  pendingCount = 0;
  /** How many replicas in a row were lost while they were restoring it. */
  failedMoves = 0;
  copy: MatchCopy | undefined;

  private requestLog: string[] = [];
  private requestLogLength = 0;

  constructor(readonly id: string) {}

  get isCopyDue(): boolean {
    return (
      !this.copy ||
      this.requestLog.length >= COPY_AFTER.requests ||
      this.requestLogLength >= COPY_AFTER.length
    );
  }

  get arrival(): Arrival {
    return { state: this.copy!.state, since: this.requestLog };
  }

  /** About how many bytes it takes to send the match to a replica. */
  get length(): number {
    return (this.copy?.state.length ?? 0) + this.requestLogLength;
  }

  appendToLog(text: string): void {
    this.pendingCount--;
    this.requestLog.push(text);
    this.requestLogLength += text.length;
  }

  setCopy(copy: MatchCopy): void {
    // The state is copied, since it is a view that would keep its whole message in memory.
    this.copy = copy.state.length > 0 ? { ...copy, state: new Uint8Array(copy.state) } : undefined;
    this.requestLog = [];
    this.requestLogLength = 0;
  }
}
