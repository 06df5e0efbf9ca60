import { randomUUID } from 'node:crypto';
import { errorReply, MAX_REQUEST_BYTES, Refusal, tryParse } from './protocol.js';
import type { Answers, Requests, SidecarSummary } from './wire.generated.js';

/** One WebSocket, or all that comes over NATS. */
export interface Line {
  /** Its requests that have no reply yet. */
  waiting: number;
  /** How many more it may send at once. */
  allowance: number;
  allowedAtMs: number;
  /** If its replies must come in order: the requests that have had none. */
  order?: Waiting[];
}

export interface Waiting {
  line: Line;
  text: string;
  atMs: number;
  reply(text: string): void;
  /** Set while it waits for the replies before it. */
  answer?: { text: string; lateAfterMs: number };
}

export interface Totals extends Omit<SidecarSummary, 'stateHash' | 'batches'> {
  hash: bigint;
  batches: number;
  batched: number;
  largestBatch: number;
}

export const MAX_WAITING = { line: 8192, length: 64 * 1024 * 1024 };
export const MAX_BATCH_LENGTH = 2 * 1024 * 1024;
const MAX_BATCH_REQUESTS = 512;
/** A line may send this many seconds' worth at once, as it does after a stall. */
const BURST_SECONDS = 2;
/** The forecaster times a batch from when it was sent, which is a little after it was made. */
const IDLE_MARGIN_MS = 100;

/** As many of a queue's first requests as fit in one batch, and at most `room`. */
export function batchOf(queue: Waiting[], room: number, nowMs: number): Requests {
  const taken: Waiting[] = [];
  const most = Math.min(MAX_BATCH_REQUESTS, room, queue.length);
  for (let length = 0; taken.length < most && length < MAX_BATCH_LENGTH;) {
    taken.push(queue[taken.length]!);
    length += taken.at(-1)!.text.length;
  }
  const waitedMs = Float64Array.from(taken, ({ atMs }) => nowMs - atMs);
  // Not a count, since a restarted gateway may still get the answers to its predecessor's.
  return { batch: randomUUID(), texts: taken.map(({ text }) => text), waitedMs };
}

/**
 * Queues requests, and keeps one batch of them with the forecaster. So a request to an idle sidecar goes at once, and
 * those that come meanwhile go together. It does no I/O, and is told the time.
 */
export class RequestBatcher {
  totals: Totals = {
    ...{ ticks: 0, lateTicks: 0, matches: 0, rows: 0, predictions: 0, refusals: 0 },
    ...{ hash: 0n, batches: 0, batched: 0, largestBatch: 0 },
  };

  /** In order of arrival. The batch that is out stays at its front. */
  private readonly queue: Waiting[] = [];
  private queuedLength = 0;
  private batchOut: string | undefined;
  private hasSettled = false;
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

  newLine(nowMs: number, isOrdered = true): Line {
    const order = isOrdered ? [] : undefined;
    return { waiting: 0, allowance: this.limits.rate * BURST_SECONDS, allowedAtMs: nowMs, order };
  }

  /** `reply` is called once: now if the request is refused here, or else by `settle`. */
  submit(line: Line, bytes: Buffer, nowMs: number, reply: (text: string) => void): void {
    const isTooLarge = bytes.length > MAX_REQUEST_BYTES;
    const text = isTooLarge ? '' : bytes.toString();
    const refusal = isTooLarge
      ? new Refusal('limit', '', `the request is over ${MAX_REQUEST_BYTES} bytes. Send its rows in several.`)
      : this.admit(line, nowMs);
    if (refusal) {
      this.totals.refusals++;
      return reply(errorReply(refusal, tryParse(text)));
    }
    line.waiting++;
    this.queuedLength += text.length;
    const request = { line, text, atMs: nowMs, reply };
    line.order?.push(request);
    this.queue.push(request);
  }

  /** Undefined while a batch is out, or nothing waits. One empty batch lets the forecaster end its idle matches. */
  nextBatch(nowMs: number): Requests | undefined {
    if (this.batchOut !== undefined || this.isDone || (this.isEmpty && nowMs < this.idleAtMs))
      return undefined;
    this.idleAtMs = this.isEmpty ? Infinity : nowMs + this.limits.idleSeconds * 1000 + IDLE_MARGIN_MS;
    const requests = batchOf(this.queue, this.ticksLeft, nowMs);
    this.batchOut = requests.batch;
    return requests;
  }

  settle(answers: Answers, nowMs: number): void {
    const isOurs = answers.batch === this.batchOut;
    // Before our first, the answers are to an earlier gateway's batch. After it, a restarted forecaster is repeating itself.
    if (!isOurs && this.hasSettled) return;
    if (isOurs) [this.batchOut, this.hasSettled] = [undefined, true];
    this.answer(isOurs ? this.queue.splice(0, answers.texts.length) : [], answers, nowMs);
  }

  /** For a caller that makes the batches itself. It must pass each request to `answer` or `refuse`. */
  takeAll(): Waiting[] {
    return this.queue.splice(0);
  }

  answer(requests: Waiting[], { texts, areTicks, tickMs, tally }: Answers, nowMs: number): void {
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

  refuse(request: Waiting, refusal: Refusal, nowMs: number): void {
    this.totals.refusals++;
    this.finish(request, errorReply(refusal, tryParse(request.text)), Infinity, nowMs);
  }

  private finish(request: Waiting, text: string, lateAfterMs: number, nowMs: number): void {
    request.answer = { text, lateAfterMs };
    const { line } = request;
    const order = line.order ?? [request];
    while (order[0]?.answer) {
      const next = order.shift()!;
      line.waiting--;
      this.queuedLength -= next.text.length;
      if (nowMs - next.atMs > next.answer!.lateAfterMs) this.totals.lateTicks++;
      next.reply(next.answer!.text);
    }
  }

  private admit(line: Line, nowMs: number): Refusal | undefined {
    const { rate } = this.limits;
    line.allowance = Math.min(
      rate * BURST_SECONDS,
      line.allowance + ((nowMs - line.allowedAtMs) * rate) / 1000,
    );
    line.allowedAtMs = nowMs;
    if (line.allowance < 1)
      return new Refusal('limit', '', `over ${rate} requests a second. Send fewer, or raise "rate".`);
    if (line.waiting >= MAX_WAITING.line || this.queuedLength >= MAX_WAITING.length)
      return new Refusal('busy', '', 'too many requests are waiting. Send again when some are answered.');
    line.allowance--;
    return undefined;
  }
}
