import { deserialize, serialize } from 'node:v8';
import type { Arrival, MatchCopy, Share, ShareDone } from '../wire.generated.js';
import type { PreparedBatch, RequestHandler, SavedHandler } from './request-handler.js';

const COPY_FORMAT = 'sidecar-match/1';
/** For each column. A copy of every match would otherwise hold those of all the others. */
const MAX_COPIED_CATEGORIES = 64;

type SavedReplica = SavedHandler & { lastBatch?: string };

/** A desk as one of several, doing the shares that the gateway's pool gives it. */
export class Replica {
  private lastBatch = '';

  constructor(
    private readonly handler: RequestHandler,
    private readonly onInternalError: (error: unknown) => void,
  ) {}

  /** Undefined for a share that it will not do. `rest` is what goes back with the batch's answers. */
  begin(
    { step, follows, arrivals, wanted, requests }: Share,
    nowMs: number,
  ): (Pick<PreparedBatch, 'open' | 'warnings'> & { rest: Omit<ShareDone, 'answers'> }) | undefined {
    const { handler } = this;
    // After a restart our matches are as old as the checkpoint, and the gateway has newer copies.
    const isBehind = follows !== '' && follows !== this.lastBatch;
    if (step === 'probe' || isBehind) return undefined;
    if (step === 'work' && follows === '') handler.clear();
    for (const arrival of arrivals) this.adopt(arrival, nowMs);
    const { open, startedOrEnded, warnings, ...found } = handler.begin(requests, nowMs);
    this.lastBatch = requests.batch;
    const copied = step === 'report' ? handler.matchIds : [...new Set([...wanted, ...startedOrEnded])];
    return { open, warnings, rest: { ...found, copies: copied.map((match) => this.copy(match)) } };
  }

  snapshot(): SavedReplica {
    return { ...this.handler.snapshot(), lastBatch: this.lastBatch };
  }

  restore(saved: SavedReplica): void {
    this.handler.restore(saved);
    this.lastBatch = saved.lastBatch ?? '';
  }

  private copy(match: string): MatchCopy {
    const saved = this.handler.snapshot([match]);
    const heardAtMs = (saved.matches[0] ?? saved.undelivered[0])?.[1].heardAtMs;
    if (heardAtMs === undefined) return { match, heardAtMs: 0, state: new Uint8Array() };
    const spellings = saved.spellings.map((each) => each.slice(0, MAX_COPIED_CATEGORIES));
    return { match, heardAtMs, state: serialize({ format: COPY_FORMAT, saved: { ...saved, spellings } }) };
  }

  /** A copy that another implementation made costs the match its history, and no more. */
  private adopt({ state, since }: Arrival, nowMs: number): void {
    try {
      const { format, saved } = deserialize(state) as { format: string; saved: SavedHandler };
      if (format !== COPY_FORMAT) throw new Error(`a match came in a form other than ${COPY_FORMAT}`);
      this.handler.restore(saved);
    } catch (error) {
      this.onInternalError(error);
    }
    this.handler.catchUp(since, nowMs);
  }
}
