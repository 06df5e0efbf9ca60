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
}

interface Waiting {
  line: Line;
  text: string;
  atMs: number;
  reply(text: string): void;
}

export interface Totals extends Omit<SidecarSummary, 'stateHash' | 'batches'> {
  hash: bigint;
  batches: number;
  batched: number;
  largestBatch: number;
}

export const MAX_WAITING = { line: 8192, length: 64 * 1024 * 1024 };
const MAX_BATCH = { requests: 512, length: 2 * 1024 * 1024 };
/** A line may send this many seconds' worth at once, as it does after a stall. */
const BURST_SECONDS = 2;

/**
 * Queues requests, and keeps one batch of them with the forecaster. So a request to an idle sidecar goes at once, and
 * those that come meanwhile go together. It does no I/O, and is told the time.
 */
export class Switchboard {
  totals: Totals = {
    ...{ ticks: 0, lateTicks: 0, matches: 0, rows: 0, predictions: 0, refusals: 0 },
    ...{ hash: 0n, batches: 0, batched: 0, largestBatch: 0 },
  };

  /** In order of arrival. The batch that is out stays at its front. */
  private readonly queue: Waiting[] = [];
  private queuedLength = 0;
  private batchOut: string | undefined;

  constructor(private readonly limits: { rate: number; ticks?: number }) {}

  get isDone(): boolean {
    return this.totals.ticks >= (this.limits.ticks ?? Infinity);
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

  newLine(nowMs: number): Line {
    return { waiting: 0, allowance: this.limits.rate * BURST_SECONDS, allowedAtMs: nowMs };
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
    this.queue.push({ line, text, atMs: nowMs, reply });
  }

  /** Undefined while a batch is out, or nothing waits. */
  nextBatch(nowMs: number): Requests | undefined {
    if (this.batchOut !== undefined || this.isEmpty || this.isDone) return undefined;
    const room = Math.min(MAX_BATCH.requests, (this.limits.ticks ?? Infinity) - this.totals.ticks);
    const taken: Waiting[] = [];
    for (let length = 0; taken.length < Math.min(room, this.queue.length) && length < MAX_BATCH.length;) {
      taken.push(this.queue[taken.length]!);
      length += taken.at(-1)!.text.length;
    }
    // Not a count, since a restarted gateway may still get the answers to its predecessor's.
    this.batchOut = randomUUID();
    const waitedMs = Float64Array.from(taken, ({ atMs }) => nowMs - atMs);
    return { batch: this.batchOut, texts: taken.map(({ text }) => text), waitedMs };
  }

  settle({ batch, texts, areTicks, tickMs, tally }: Answers, nowMs: number): void {
    const { totals } = this;
    for (const name of ['matches', 'rows', 'predictions', 'refusals'] as const) totals[name] += tally[name];
    totals.hash = BigInt.asUintN(64, totals.hash + tally.hash);
    totals.ticks += areTicks.reduce((sum, isTick) => sum + isTick, 0);
    totals.batches++;
    totals.batched += texts.length;
    totals.largestBatch = Math.max(totals.largestBatch, texts.length);
    if (batch !== this.batchOut) return;
    this.batchOut = undefined;
    this.queue.splice(0, texts.length).forEach((request, at) => {
      request.line.waiting--;
      this.queuedLength -= request.text.length;
      if (areTicks[at] && nowMs - request.atMs > tickMs) totals.lateTicks++;
      request.reply(texts[at]!);
    });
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
