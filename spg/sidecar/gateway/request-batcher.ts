import { randomUUID } from 'node:crypto';
import { TokenBucket } from '../../../netcode/token-bucket.js';
import { errorReply, MAX_REQUEST_BYTES, RequestError, tryParse } from '../protocol.js';
import type { Answers, Requests, SidecarSummary } from '../wire.generated.js';

/** One WebSocket, or all the traffic that comes over NATS. */
export interface GameServerConnection {
  /** How many of its requests have no reply yet. */
  pendingCount: number;
  /** Each request that is queued costs one token. */
  rateLimit: TokenBucket;
  /**
   * The requests with no reply yet, oldest first. It is set only if replies must keep the requests' order.
   */
  unanswered?: PendingRequest[];
}

export interface PendingRequest {
  connection: GameServerConnection;
  text: string;
  receivedAtMs: number;
  reply(text: string): void;
  /**
   * The reply, while it waits for those before it. It counts as late if it took longer than `lateAfterMs`.
   */
  answer?: { text: string; lateAfterMs: number };
}

export type ReplyOrdering = 'ordered' | 'unordered';

/** The counters behind the summary. They are the Gateway's snapshot, so the keys must not change. */
export interface GatewayTotals extends Omit<SidecarSummary, 'stateHash' | 'batches' | 'scores'> {
  hash: bigint;
  batches: number;
  /** The number of requests in all the batches. */
  batched: number;
  largestBatch: number;
}

/** Limits on the requests of one connection, and on the characters of all pending requests. */
export const MAX_PENDING = { connection: 8192, length: 64 * 1024 * 1024 };
const MAX_BATCH_LENGTH = 2 * 1024 * 1024;
const MAX_BATCH_REQUESTS = 512;
/** A connection may send this many seconds' worth of requests at once, as it does after a stall. */
const BURST_SECONDS = 2;
/**
 * A batch costs as much as dozens of requests do, however few it holds. So after one of at least this many requests, the
 * next leaves no sooner than this long after it.
 */
const PACING = { requests: 4, ms: 4 };
/** The Handler measures idleness from when a batch was sent, which is a little after it was made. */
const IDLE_MARGIN_MS = 100;

/**
 * How many items from the front of a queue go into one batch. The item that passes the size limit is the
 * last.
 */
export function countFitting<Item>(
  queue: Item[],
  maxCount: number,
  lengthOf: (item: Item) => number,
): number {
  const limit = Math.min(maxCount, queue.length);
  let count = 0;
  let length = 0;
  while (count < limit && length < MAX_BATCH_LENGTH) length += lengthOf(queue[count++]!);
  return count;
}

/** A batch of up to `maxCount` requests from the front of a queue, which it leaves unchanged. */
export function batchOf(queue: PendingRequest[], maxCount: number, nowMs: number): Requests {
  const count = countFitting(queue, Math.min(MAX_BATCH_REQUESTS, maxCount), ({ text }) => text.length);
  const batched = queue.slice(0, count);
  const waitedMs = new Float64Array(batched.map(({ receivedAtMs }) => nowMs - receivedAtMs));
  // The id is not a counter, because a restarted gateway may still get answers to its predecessor's batches.
  return { batch: randomUUID(), texts: batched.map(({ text }) => text), waitedMs };
}

function tooLargeError(): RequestError {
  const cause = `the request is over ${MAX_REQUEST_BYTES} bytes. Send its rows in several.`;
  return new RequestError('limit', '', cause);
}

/**
 * Queues requests, and keeps one batch of them in flight to the Handler. A request to an idle sidecar
 * therefore goes at once, and those that arrive meanwhile go together. It does no I/O, and the caller passes
 * the time in.
 */
export class RequestBatcher {
  totals: GatewayTotals = {
    ticks: 0,
    lateTicks: 0,
    matches: 0,
    rows: 0,
    predictions: 0,
    refusals: 0,
    hash: 0n,
    batches: 0,
    batched: 0,
    largestBatch: 0,
  };

  /** In order of arrival. The requests of the batch in flight stay at the front until they are answered. */
  private readonly queue: PendingRequest[] = [];
  private readonly answered: PendingRequest[] = [];
  private queuedLength = 0;
  private batchInFlight: string | undefined;
  private pacedUntilMs = -Infinity;
  private hasHadOwnAnswers = false;
  /** When the matches of the last batch will have fallen idle. */
  private idleAtMs = Infinity;

  constructor(private readonly limits: { rate: number; idleSeconds: number; ticks?: number }) {}

  get isDone(): boolean {
    return this.ticksLeft <= 0;
  }

  get ticksLeft(): number {
    return (this.limits.ticks ?? Infinity) - this.totals.ticks;
  }

  get isEmpty(): boolean {
    return this.queue.length === 0;
  }

  get isAwaitingAnswers(): boolean {
    return this.batchInFlight !== undefined;
  }

  get summary(): SidecarSummary {
    const { ticks, lateTicks, hash, batches: count, batched, largestBatch: maxSize, ...counts } = this.totals;
    const meanSize = Number((batched / Math.max(1, count)).toFixed(2));
    const stateHash = hash.toString(16).padStart(16, '0');
    return { ticks, lateTicks, stateHash, ...counts, batches: { count, meanSize, maxSize } };
  }

  openConnection(nowMs: number, ordering: ReplyOrdering = 'ordered'): GameServerConnection {
    const unanswered = ordering === 'ordered' ? [] : undefined;
    const { rate } = this.limits;
    const rateLimit = new TokenBucket({ perSecond: rate, burst: rate * BURST_SECONDS }, nowMs);
    return { pendingCount: 0, rateLimit, unanswered };
  }

  /** `reply` is called exactly once: now if the request is refused here, or else when its answer comes. */
  submit(
    connection: GameServerConnection,
    bytes: Buffer,
    nowMs: number,
    reply: (text: string) => void,
  ): void {
    const isTooLarge = bytes.length > MAX_REQUEST_BYTES;
    const text = isTooLarge ? '' : bytes.toString();
    const refusal = isTooLarge ? tooLargeError() : this.checkLimits(connection, nowMs);
    if (refusal) {
      this.totals.refusals++;
      return reply(errorReply(refusal, tryParse(text)));
    }
    connection.pendingCount++;
    this.queuedLength += text.length;
    const request = { connection, text, receivedAtMs: nowMs, reply, answer: undefined };
    connection.unanswered?.push(request);
    this.queue.push(request);
  }

  /** How long the next batch should wait for more requests. */
  pauseMs(nowMs: number): number {
    return this.batchInFlight === undefined && !this.isEmpty ? Math.max(0, this.pacedUntilMs - nowMs) : 0;
  }

  /**
   * The batch to send now, or undefined while one is in flight or nothing is queued. After a quiet period it
   * returns one empty batch, which lets the Handler end its idle matches.
   */
  nextBatch(nowMs: number): Requests | undefined {
    if (this.batchInFlight !== undefined || this.isDone || (this.isEmpty && nowMs < this.idleAtMs))
      return undefined;
    this.idleAtMs = this.isEmpty ? Infinity : nowMs + this.limits.idleSeconds * 1000 + IDLE_MARGIN_MS;
    const requests = batchOf(this.queue, this.ticksLeft, nowMs);
    this.batchInFlight = requests.batch;
    const { length } = requests.texts;
    this.pacedUntilMs =
      length >= PACING.requests && length === this.queue.length ? nowMs + PACING.ms : -Infinity;
    return requests;
  }

  receiveAnswers(answers: Answers): void {
    const isOurs = answers.batch === this.batchInFlight;
    if (isOurs) {
      this.batchInFlight = undefined;
      this.hasHadOwnAnswers = true;
      this.answer(this.queue.splice(0, answers.texts.length), answers);
    } else if (!this.hasHadOwnAnswers) {
      // These answer an earlier gateway's batch, and only add to the totals. Any that come later are repeats
      // from a restarted Handler.
      this.answer([], answers);
    }
  }

  /**
   * Empties the queue, for a caller that makes its own batches. It must pass each request to `answer` or
   * `refuse`.
   */
  takeAll(): PendingRequest[] {
    return this.queue.splice(0);
  }

  /** The replies wait for `sendReplies`. */
  answer(requests: PendingRequest[], { texts, areTicks, tickMs, tally }: Answers): void {
    const { totals } = this;
    for (const name of ['matches', 'rows', 'predictions', 'refusals'] as const) totals[name] += tally[name];
    totals.hash = BigInt.asUintN(64, totals.hash + tally.hash);
    totals.ticks += areTicks.reduce((sum, isTick) => sum + isTick, 0);
    if (texts.length > 0) totals.batches++;
    totals.batched += texts.length;
    totals.largestBatch = Math.max(totals.largestBatch, texts.length);
    requests.forEach((request, at) => {
      request.answer = { text: texts[at]!, lateAfterMs: areTicks[at] ? tickMs : Infinity };
      this.answered.push(request);
    });
  }

  sendReplies(nowMs: number): void {
    for (const request of this.answered.splice(0)) this.finish(request, nowMs);
  }

  refuse(request: PendingRequest, refusal: RequestError, nowMs: number): void {
    this.totals.refusals++;
    request.answer = { text: errorReply(refusal, tryParse(request.text)), lateAfterMs: Infinity };
    this.finish(request, nowMs);
  }

  /** Sends every reply of the request's connection that has none missing before it. */
  private finish(request: PendingRequest, nowMs: number): void {
    const { connection } = request;
    const unanswered = connection.unanswered ?? [request];
    while (unanswered[0]?.answer) {
      const next = unanswered.shift()!;
      connection.pendingCount--;
      this.queuedLength -= next.text.length;
      if (nowMs - next.receivedAtMs > next.answer!.lateAfterMs) this.totals.lateTicks++;
      next.reply(next.answer!.text);
    }
  }

  /** Spends one of the connection's tokens, or returns the reason why the request is refused. */
  private checkLimits(connection: GameServerConnection, nowMs: number): RequestError | undefined {
    const { rate } = this.limits;
    if (!connection.rateLimit.has(1, nowMs))
      return new RequestError('limit', '', `over ${rate} requests a second. Send fewer, or raise "rate".`);
    if (connection.pendingCount >= MAX_PENDING.connection || this.queuedLength >= MAX_PENDING.length)
      return new RequestError(
        'busy',
        '',
        'too many requests are waiting. Send again when some are answered.',
      );
    connection.rateLimit.spend(1, nowMs);
    return undefined;
  }
}
