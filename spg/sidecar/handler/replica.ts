import { deserialize, serialize } from 'node:v8';
import type { SnapshotPurpose } from '../../../aif/sdk/index.js';
import type { Arrival, MatchCopy, Share, ShareDone } from '../wire.generated.js';
import type { PreparedBatch, RequestHandler, SavedHandler } from './request-handler.js';

const COPY_FORMAT = 'sidecar-match/1';
/**
 * The category values that a copy carries for each column. Without a limit, it would carry those of all the
 * other matches.
 */
const MAX_COPIED_CATEGORIES = 64;

type SavedReplica = SavedHandler & { lastBatch?: string };

interface PreparedShare extends Pick<PreparedBatch, 'open' | 'warnings' | 'judgedRows'> {
  /** What goes back to the gateway together with the batch's answers. */
  rest: Omit<ShareDone, 'answers'>;
}

/**
 * A request handler that is one of several replicas. It executes the shares that the gateway's pool sends it.
 */
export class Replica {
  private lastBatch = '';

  constructor(
    private readonly handler: RequestHandler,
    private readonly onInternalError: (error: unknown) => void,
  ) {}

  /** Begins a share. It returns undefined for a probe, and when this replica has missed an earlier batch. */
  begin({ step, follows, arrivals, wanted, requests }: Share, nowMs: number): PreparedShare | undefined {
    const { handler } = this;
    // After a restart this replica's matches are as old as its checkpoint, and the gateway has newer copies.
    const isBehind = follows !== '' && follows !== this.lastBatch;
    if (step === 'probe' || isBehind) return undefined;
    if (step === 'work' && follows === '') handler.clear();
    for (const arrival of arrivals) this.adopt(arrival, nowMs);
    const { open, startedOrEnded, warnings, judgedRows, ...rowsAndVerdicts } = handler.begin(requests, nowMs);
    this.lastBatch = requests.batch;
    // A match is copied after a verdict, since the replica that takes it over may not reach the same one.
    const changed = [...startedOrEnded, ...rowsAndVerdicts.verdicts.map(({ match }) => match)];
    const copied = step === 'report' ? handler.matchIds : [...new Set([...wanted, ...changed])];
    return {
      open,
      warnings,
      judgedRows,
      rest: { ...rowsAndVerdicts, copies: copied.map((match) => this.copy(match)) },
    };
  }

  snapshot(purpose: SnapshotPurpose = 'handover'): SavedReplica {
    const { handler } = this;
    if (purpose === 'handover') handler.dropUnsaved();
    return {
      ...(purpose === 'handover' ? handler.snapshot() : handler.checkpoint()),
      lastBatch: this.lastBatch,
    };
  }

  restore(saved: SavedReplica): void {
    this.handler.restore(saved);
    this.lastBatch = saved.lastBatch ?? '';
  }

  private copy(match: string): MatchCopy {
    const saved = this.handler.snapshot([match]);
    const [, entry] = saved.matches[0] ?? saved.undelivered[0] ?? [];
    const heardAtMs = entry?.heardAtMs;
    if (heardAtMs === undefined) return { match, heardAtMs: 0, state: new Uint8Array() };
    const spellings = saved.spellings.map((each) => each.slice(0, MAX_COPIED_CATEGORIES));
    return { match, heardAtMs, state: serialize({ format: COPY_FORMAT, saved: { ...saved, spellings } }) };
  }

  /**
   * Restores a match and replays its log. If another implementation made the copy, the match only loses its
   * history.
   */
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
