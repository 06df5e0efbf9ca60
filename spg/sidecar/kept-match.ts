import type { Arrival, MatchCopy } from './wire.generated.js';

/** These bound both the gateway's memory and the time that a replica needs to catch up. */
const COPY_AFTER = { requests: 64, length: 256 * 1024 };

/** What the gateway keeps of a match, so that any replica can go on with it: a copy, and the requests since. */
export class KeptMatch {
  /** Absent while no replica is up. */
  replica: number | undefined;
  /** Its requests that its replica has been given, or has yet to be. */
  waiting = 0;
  /** How many replicas in a row were lost before they had taken it in. */
  failedMoves = 0;
  copy: MatchCopy | undefined;

  private since: string[] = [];
  private sinceLength = 0;

  constructor(readonly id: string) {}

  get wantsCopy(): boolean {
    return !this.copy || this.since.length >= COPY_AFTER.requests || this.sinceLength >= COPY_AFTER.length;
  }

  get arrival(): Arrival {
    return { state: this.copy!.state, since: this.since };
  }

  get length(): number {
    return (this.copy?.state.length ?? 0) + this.sinceLength;
  }

  noteAnswered(text: string): void {
    this.waiting--;
    this.since.push(text);
    this.sinceLength += text.length;
  }

  keep(copy: MatchCopy): void {
    // The state is a view, which would keep its whole message alive.
    this.copy = copy.state.length > 0 ? { ...copy, state: new Uint8Array(copy.state) } : undefined;
    [this.since, this.sinceLength] = [[], 0];
  }
}
