import { RequestError, tryParse } from '../protocol.js';
import type { MatchCopy, Share, ShareDone, ShareResult } from '../wire.generated.js';
import { PooledMatch } from './pooled-match.js';
import { batchOf, MAX_BATCH_LENGTH, type PendingRequest, type RequestBatcher } from './request-batcher.js';

export const CHECK_MS = 100;
/** A quiet replica gets an empty batch after so many checks, and a silent one a probe. */
const PROBE_CHECKS = 2;
/** With no other replica to turn to, requests wait this much longer, which is time for a restart. */
export const RESTART_GRACE_MS = 10_000;
const MAX_DOUBLINGS = 4;
/** Wider than the protocol's rule, but half of a surrogate pair would not come back from a replica as it went. */
const MATCH_ID = /^\P{Cs}{1,200}$/u;
const MAX_LOGGED_IDS = 10;

type RoutedRequest = PendingRequest & { match?: PooledMatch };

interface InFlightShare {
  share: Share;
  arriving: PooledMatch[];
  timeoutMs: number;
}

/** A replica, as the gateway knows it. */
interface ReplicaState {
  index: number;
  /** It begins by reporting the matches that it had from an earlier gateway. */
  state: 'reporting' | 'up' | 'lost';
  /** The batch that it did last. With none, it is to forget all that it has. */
  follows: string;
  /** Still set when it is lost: whatever it says of that batch shows that it is back. */
  inFlight?: InFlightShare;
  /** Since `out` was sent, or else since it last answered. */
  checks: number;
  matches: Set<PooledMatch>;
  /** Those of its matches that it has not been sent yet. */
  arriving: PooledMatch[];
  /** The batch that is out stays at its front. */
  queue: RoutedRequest[];
}

function shareOf(step: 'work' | 'probe' | 'report', requests: Share['requests']): Share {
  return { step, follows: '', arrivals: [], wanted: [], requests };
}

function formatIds(matches: PooledMatch[]): string {
  const names = matches.slice(0, MAX_LOGGED_IDS).map(({ id }) => JSON.stringify(id));
  return (
    names.join(', ') + (matches.length > MAX_LOGGED_IDS ? ` and ${matches.length - MAX_LOGGED_IDS} more` : '')
  );
}

/**
 * Divides a switchboard's matches among replicas, keeps one batch with each, and moves the matches of one that is
 * lost. Only the result of a batch that is still waited for counts, so each request takes effect once. It does no
 * I/O, and is told the time.
 */
export class ReplicaPool {
  private readonly replicas: ReplicaState[];
  private readonly matches = new Map<string, PooledMatch>();
  /** Those that were with a replica when it was lost. */
  private unrouted: RoutedRequest[] = [];
  private isReporting = true;

  constructor(
    private readonly batcher: RequestBatcher,
    private readonly options: { replicas: number; failoverMs: number },
    private readonly log: Record<'info' | 'warn', (text: string) => void>,
  ) {
    this.replicas = Array.from({ length: options.replicas }, (_, index) => {
      return {
        index,
        state: 'reporting',
        follows: '',
        checks: 0,
        matches: new Set(),
        arriving: [],
        queue: [],
      };
    });
  }

  /** What to send now, and to which replica. */
  nextShares(nowMs: number): [number, Share][] {
    if (this.isReporting && this.replicas.every(({ state }) => state !== 'reporting')) {
      this.isReporting = false;
      this.assignOrphans();
    }
    if (!this.isReporting)
      for (const request of [...this.unrouted.splice(0), ...this.batcher.takeAll()])
        this.route(request, nowMs);
    return this.replicas.flatMap((replica): [number, Share][] => {
      const inFlight =
        replica.inFlight || this.batcher.isDone ? undefined : this.nextShareFor(replica, nowMs);
      if (inFlight) [replica.inFlight, replica.checks] = [inFlight, 0];
      return inFlight ? [[replica.index, inFlight.share]] : [];
    });
  }

  /** Call every `CHECK_MS`. It counts checks and not time, so that a stall of the gateway's condemns no one. */
  check(nowMs: number): [number, Share][] {
    for (const replica of this.replicas) replica.checks++;
    return this.replicas.flatMap((replica): [number, Share][] => {
      const { inFlight, checks, index } = replica;
      if (!inFlight) return [];
      // When all are silent, the bus or the machine is more likely at fault, and a move would not help.
      const hasFallback = this.replicas.some(
        (other) => other.state === 'up' && other.checks <= 2 * PROBE_CHECKS,
      );
      const silentMs = checks * CHECK_MS;
      if (replica.state !== 'lost' && silentMs >= inFlight.timeoutMs + (hasFallback ? 0 : RESTART_GRACE_MS))
        this.markLost(replica, `has not answered for ${silentMs} ms`);
      // A replica answers a probe after the batch. So if that answer comes first, the batch never got there.
      const probe = shareOf('probe', { ...batchOf([], 0, nowMs), batch: inFlight.share.requests.batch });
      return checks % PROBE_CHECKS === 0 ? [[index, probe]] : [];
    });
  }

  /** Gives the batch back if it counts. */
  receiveResult(result: ShareResult, nowMs: number): ShareDone | undefined {
    const done = 'done' in result ? result.done : undefined;
    const batch = 'done' in result ? result.done.answers.batch : result.missed;
    const replica = this.replicas.find(({ inFlight }) => inFlight?.share.requests.batch === batch);
    if (!replica) return undefined;
    if (!done && replica.state === 'up') this.markLost(replica, 'has missed a batch');
    const { state, inFlight } = replica;
    Object.assign(replica, { state: 'up', inFlight: undefined, checks: 0 });
    if (state === 'lost') {
      this.log.info(`replica ${replica.index} is back, and takes new matches`);
      this.assignOrphans();
      return undefined;
    }
    if (!done) {
      replica.state = 'reporting';
    } else if (state === 'reporting') {
      for (const copy of done.copies) this.adoptReportedCopy(copy);
    } else {
      replica.follows = batch;
      for (const match of inFlight!.arriving) match.failedMoves = 0;
      this.accept(replica, done, nowMs);
    }
    return done;
  }

  private nextShareFor(replica: ReplicaState, nowMs: number): InFlightShare | undefined {
    const { failoverMs } = this.options;
    if (replica.state === 'reporting')
      return { share: shareOf('report', batchOf([], 0, nowMs)), arriving: [], timeoutMs: failoverMs };
    const sent = this.replicas.reduce(
      (sum, { state, inFlight }) => sum + (state === 'up' ? (inFlight?.share.requests.texts.length ?? 0) : 0),
      0,
    );
    const room = Math.min(replica.queue.length, this.batcher.ticksLeft - sent);
    if (room <= 0 && replica.arriving.length === 0 && replica.checks < PROBE_CHECKS) return undefined;
    const arriving: PooledMatch[] = [];
    for (
      let length = 0;
      replica.arriving.length > 0 && length < MAX_BATCH_LENGTH;
      length += arriving.at(-1)!.length
    )
      arriving.push(replica.arriving.shift()!);
    const requests = batchOf(replica.queue, replica.arriving.length > 0 ? 0 : room, nowMs);
    const asked = new Set(replica.queue.slice(0, requests.texts.length).map(({ match }) => match));
    const wanted = [...asked].flatMap((match) => (match?.isCopyDue ? [match.id] : []));
    const arrivals = arriving.map(({ arrival }) => arrival);
    // Taking matches in is slow work. On a slow machine they would otherwise go to and fro for ever.
    const doublings = Math.min(
      MAX_DOUBLINGS,
      Math.max(0, ...arriving.map(({ failedMoves }) => failedMoves + 1)),
    );
    const share = { ...shareOf('work', requests), follows: replica.follows, arrivals, wanted };
    return { share, arriving, timeoutMs: failoverMs * 2 ** doublings };
  }

  private accept(replica: ReplicaState, { answers, copies }: ShareDone, nowMs: number): void {
    const requests = replica.queue.splice(0, answers.texts.length);
    for (const { match, text } of requests) match?.appendToLog(text);
    for (const copy of copies) {
      const match = this.matches.get(copy.match);
      if (match?.replica !== replica.index) continue;
      if (!match.copy && copy.state.length > 0)
        this.log.info(`match ${formatIds([match])} is on replica ${replica.index}`);
      match.setCopy(copy);
      if (match.copy || match.pendingCount > 0) continue;
      this.matches.delete(match.id);
      replica.matches.delete(match);
    }
    this.batcher.answer(requests, answers, nowMs);
  }

  /** A replica that was lost when the earlier gateway ended may report a match that has since moved. */
  private adoptReportedCopy(copy: MatchCopy): void {
    const match = this.matchOf(copy.match);
    if (copy.heardAtMs >= (match.copy?.heardAtMs ?? -Infinity)) match.setCopy(copy);
  }

  private matchOf(id: string): PooledMatch {
    if (!this.matches.has(id)) this.matches.set(id, new PooledMatch(id));
    return this.matches.get(id)!;
  }

  private route(request: RoutedRequest, nowMs: number): void {
    const leastLoaded = this.leastLoaded();
    if (!leastLoaded) {
      const cause = 'no replica of the Forecaster answers. Send again when one is back.';
      return this.batcher.refuse(request, new RequestError('busy', '', cause), nowMs);
    }
    // Any replica can answer a hello, or say what is wrong with a request.
    const id = (tryParse(request.text) as { match?: unknown } | null | undefined)?.match;
    const match = (request.match =
      typeof id === 'string' && MATCH_ID.test(id) ? this.matchOf(id) : undefined);
    if (match) {
      match.pendingCount++;
      if (match.replica === undefined) this.assign(match, leastLoaded);
    }
    this.replicas[match?.replica ?? leastLoaded.index]!.queue.push(request);
  }

  private leastLoaded(): ReplicaState | undefined {
    let leastLoaded: ReplicaState | undefined;
    for (const replica of this.replicas)
      if (replica.state === 'up' && replica.matches.size < (leastLoaded?.matches.size ?? Infinity))
        leastLoaded = replica;
    return leastLoaded;
  }

  private assign(match: PooledMatch, replica: ReplicaState): void {
    match.replica = replica.index;
    replica.matches.add(match);
    if (match.copy) replica.arriving.push(match);
  }

  private markLost(replica: ReplicaState, why: string): void {
    const hint =
      replica.state === 'reporting' ? '. A Forecaster of your own needs the ports Shares and Results' : '';
    this.log.warn(`replica ${replica.index} is lost: it ${why}${hint}`);
    for (const match of replica.inFlight!.arriving) match.failedMoves++;
    for (const match of replica.matches) {
      [match.replica, match.pendingCount] = [undefined, 0];
      if (!match.copy) this.matches.delete(match.id);
    }
    this.unrouted = [...replica.queue, ...this.unrouted];
    Object.assign(replica, { state: 'lost', follows: '', matches: new Set(), arriving: [], queue: [] });
    this.assignOrphans();
  }

  private assignOrphans(): void {
    if (this.isReporting || !this.leastLoaded()) return;
    const orphans = [...this.matches.values()].filter(({ replica }) => replica === undefined);
    for (const match of orphans) this.assign(match, this.leastLoaded()!);
    for (const { index } of this.replicas) {
      const moved = orphans.filter(({ replica }) => replica === index);
      if (moved.length > 0) this.log.info(`replica ${index} takes over ${formatIds(moved)}`);
    }
  }
}
