import { randomUUID } from 'node:crypto';
import { errorReply, MAX_REQUEST_BYTES, RequestError, tryParse } from '../protocol.js';
import type { Answers, Requests, SidecarSummary } from '../wire.generated.js';

/** One WebSocket, or all that comes over NATS. */
export interface ClientConnection {
  /** Its requests that have no reply yet. */
  pendingCount: number;
  /** How many more it may send at once. */
  tokens: number;
  refilledAtMs: number;
  /** If its replies must come in order: the requests that have had none. */
  unanswered?: PendingRequest[];
}

export interface PendingRequest {
  connection: ClientConnection;
  text: string;
  receivedAtMs: number;
  reply(text: string): void;
  /** Set while it waits for the replies before it. */
  answer?: { text: string; lateAfterMs: number };
}

export interface GatewayTotals extends Omit<SidecarSummary, 'stateHash' | 'batches'> {
  hash: bigint;
  batches: number;
  batched: number;
  largestBatch: number;
}

export const MAX_PENDING = { connection: 8192, length: 64 * 1024 * 1024 };
export const MAX_BATCH_LENGTH = 2 * 1024 * 1024;
const MAX_BATCH_REQUESTS = 512;
/** A line may send this many seconds' worth at once, as it does after a stall. */
const BURST_SECONDS = 2;
/** The forecaster times a batch from when it was sent, which is a little after it was made. */
const IDLE_MARGIN_MS = 100;

/** As many of a queue's first requests as fit in one batch, and at most `room`. */
export function batchOf(queue: PendingRequest[], maxCount: number, nowMs: number): Requests {
  const taken: PendingRequest[] = [];
  const most = Math.min(MAX_BATCH_REQUESTS, maxCount, queue.length);
  for (let length = 0; taken.length < most && length < MAX_BATCH_LENGTH;) {
    taken.push(queue[taken.length]!);
    length += taken.at(-1)!.text.length;
  }
  const waitedMs = Float64Array.from(taken, ({ receivedAtMs }) => nowMs - receivedAtMs);
  // Not a count, since a restarted gateway may still get the answers to its predecessor's.
  return { batch: randomUUID(), texts: taken.map(({ text }) => text), waitedMs };
}

/**
 * Queues requests, and keeps one batch of them with the forecaster. So a request to an idle sidecar goes at once, and
 * those that come meanwhile go together. It does no I/O, and is told the time.
 */
export class RequestBatcher {
  totals: GatewayTotals = {
    ...{ ticks: 0, lateTicks: 0, matches: 0, rows: 0, predictions: 0, refusals: 0 },
    ...{ hash: 0n, batches: 0, batched: 0, largestBatch: 0 },
  };

  /** In order of arrival. The batch that is out stays at its front. */
  private readonly queue: PendingRequest[] = [];
  private queuedLength = 0;
  private batchInFlight: string | undefined;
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

  get summary(): SidecarSummary {
    const { ticks, lateTicks, hash, batches: count, batched, largestBatch: maxSize, ...counts } = this.totals;
    const meanSize = Number((batched / Math.max(1, count)).toFixed(2));
    const stateHash = hash.toString(16).padStart(16, '0');
    return { ticks, lateTicks, stateHash, ...counts, batches: { count, meanSize, maxSize } };
  }

  openConnection(nowMs: number, isOrdered = true): ClientConnection {
    const unanswered = isOrdered ? [] : undefined;
    return { pendingCount: 0, tokens: this.limits.rate * BURST_SECONDS, refilledAtMs: nowMs, unanswered };
  }

  /** `reply` is called once: now if the request is refused here, or else by `settle`. */
  submit(connection: ClientConnection, bytes: Buffer, nowMs: number, reply: (text: string) => void): void {
    const isTooLarge = bytes.length > MAX_REQUEST_BYTES;
    const text = isTooLarge ? '' : bytes.toString();
    const refusal = isTooLarge
      ? new RequestError(
          'limit',
          '',
          `the request is over ${MAX_REQUEST_BYTES} bytes. Send its rows in several.`,
        )
      : this.checkLimits(connection, nowMs);
    if (refusal) {
      this.totals.refusals++;
      return reply(errorReply(refusal, tryParse(text)));
    }
    connection.pendingCount++;
    this.queuedLength += text.length;
    const request = { connection, text, receivedAtMs: nowMs, reply };
    connection.unanswered?.push(request);
    this.queue.push(request);
  }

  /** Undefined while a batch is out, or nothing waits. One empty batch lets the forecaster end its idle matches. */
  nextBatch(nowMs: number): Requests | undefined {
    if (this.batchInFlight !== undefined || this.isDone || (this.isEmpty && nowMs < this.idleAtMs))
      return undefined;
    this.idleAtMs = this.isEmpty ? Infinity : nowMs + this.limits.idleSeconds * 1000 + IDLE_MARGIN_MS;
    const requests = batchOf(this.queue, this.ticksLeft, nowMs);
    this.batchInFlight = requests.batch;
    return requests;
  }

  receiveAnswers(answers: Answers, nowMs: number): void {
    const isOurs = answers.batch === this.batchInFlight;
    // Before our first, the answers are to an earlier gateway's batch. After it, a restarted forecaster is repeating itself.
    if (!isOurs && this.hasHadOwnAnswers) return;
    if (isOurs) [this.batchInFlight, this.hasHadOwnAnswers] = [undefined, true];
    this.answer(isOurs ? this.queue.splice(0, answers.texts.length) : [], answers, nowMs);
  }

  /** For a caller that makes the batches itself. It must pass each request to `answer` or `refuse`. */
  takeAll(): PendingRequest[] {
    return this.queue.splice(0);
  }

  answer(requests: PendingRequest[], { texts, areTicks, tickMs, tally }: Answers, nowMs: number): void {
    const { totals } = this;
    for (const name of ['matches', 'rows', 'predictions', 'refusals'] as const) totals[name] += tally[name];
    totals.hash = BigInt.asUintN(64, totals.hash + tally.hash);
    totals.ticks += areTicks.reduce((sum, isTick) => sum + isTick, 0);
    if (texts.length > 0) totals.batches++;
    totals.batched += texts.length;
    totals.largestBatch = Math.max(totals.largestBatch, texts.length);
    requests.forEach((request, at) =>
      this.finish(request, texts[at]!, areTicks[at] ? tickMs : Infinity, nowMs),
    );
  }

  refuse(request: PendingRequest, refusal: RequestError, nowMs: number): void {
    this.totals.refusals++;
    this.finish(request, errorReply(refusal, tryParse(request.text)), Infinity, nowMs);
  }

  private finish(request: PendingRequest, text: string, lateAfterMs: number, nowMs: number): void {
    request.answer = { text, lateAfterMs };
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

  private checkLimits(connection: ClientConnection, nowMs: number): RequestError | undefined {
    const { rate } = this.limits;
    connection.tokens = Math.min(
      rate * BURST_SECONDS,
      connection.tokens + ((nowMs - connection.refilledAtMs) * rate) / 1000,
    );
    connection.refilledAtMs = nowMs;
    if (connection.tokens < 1)
      return new RequestError('limit', '', `over ${rate} requests a second. Send fewer, or raise "rate".`);
    if (connection.pendingCount >= MAX_PENDING.connection || this.queuedLength >= MAX_PENDING.length)
      return new RequestError(
        'busy',
        '',
        'too many requests are waiting. Send again when some are answered.',
      );
    connection.tokens--;
    return undefined;
  }
}
