import type { Arrival, MatchCopy } from '../wire.generated.js';

/** These bound both the gateway's memory and the time that a replica needs to catch up. */
const COPY_AFTER = { requests: 64, length: 256 * 1024 };

/** What the gateway keeps of a match, so that any replica can go on with it: a copy, and the requests since. */
export class PooledMatch {
  /** Absent while no replica is up. */
  replica: number | undefined;
  /** Its requests that its replica has been given, or has yet to be. */
  pendingCount = 0;
  /** How many replicas in a row were lost before they had taken it in. */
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

  get length(): number {
    return (this.copy?.state.length ?? 0) + this.requestLogLength;
  }

  appendToLog(text: string): void {
    this.pendingCount--;
    this.requestLog.push(text);
    this.requestLogLength += text.length;
  }

  setCopy(copy: MatchCopy): void {
    // The state is a view, which would keep its whole message alive.
    this.copy = copy.state.length > 0 ? { ...copy, state: new Uint8Array(copy.state) } : undefined;
    [this.requestLog, this.requestLogLength] = [[], 0];
  }
}
