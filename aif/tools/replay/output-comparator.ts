import { firstDifference, type MessageDifference } from '../../communication/codec/compare-messages.js';
import { Fifo } from '../../communication/fifo.js';
import type { Endpoint } from '../../communication/links/link.js';

/** The first message in which a replay differs from its trace. */
export interface ReplayDifference extends Endpoint, MessageDifference {
  /** A `missing` message is only in the trace, and an `extra` one is only in the replay. */
  kind: 'different' | 'missing' | 'extra';
  key: string;
  sequence: number;
  timeMs: number;
}

/** A message of the trace or of the replay. It stays encoded while it waits for its counterpart. */
export interface EncodedMessage extends Endpoint {
  key: string;
  sequence: number;
  timeMs: number;
  bytes: number;
  decode(): unknown;
}

/** A port's unpaired messages: recorded ones are `missing` from the replay so far, and replayed ones are `extra`. */
type PortQueues = Record<'missing' | 'extra', Fifo<EncodedMessage>>;

/** The largest rounding error of a time in a trace. */
export const ROUNDING_MS = 1e-6;
/** One side may be this far ahead. Beyond that, the other side is assumed to have stopped. */
const MAX_WAITING_BYTES = 64 * 1024 * 1024;
/** An estimate of the memory that a queued message takes besides its payload. */
const OVERHEAD_BYTES = 256;

function differenceAt(
  { aim, port, key, sequence, timeMs }: EncodedMessage,
  kind: ReplayDifference['kind'],
  fields: MessageDifference,
): ReplayDifference {
  return { kind, aim, port, key, sequence, timeMs, ...fields };
}

function unmatched(message: EncodedMessage, kind: keyof PortQueues): ReplayDifference {
  const value = message.decode();
  const fields = kind === 'missing' ? firstDifference(value, undefined) : firstDifference(undefined, value);
  return differenceAt(message, kind, fields!);
}

/** Pairs each port's recorded and replayed messages in order, and keeps the first difference. It does no I/O. */
export class OutputComparator {
  agreed = 0;
  difference: ReplayDifference | undefined;

  private readonly queuesByPort = new Map<string, PortQueues>();
  private waitingBytes = 0;

  /** A stepped trace has exact times, which tell a missing or extra message from one with wrong content. */
  constructor(
    private readonly tolerance: number,
    private readonly hasExactTimes: boolean,
  ) {}

  expect(port: string, message: EncodedMessage): void {
    this.add(port, 'missing', message);
  }

  receive(port: string, message: EncodedMessage): void {
    this.add(port, 'extra', message);
  }

  /** Whether this port has a recorded message that the replay has not sent yet. */
  isAwaiting(port: string): boolean {
    return !this.difference && this.queues(port).missing.length > 0;
  }

  /**
   * Call this when both sides have ended. A cut-off trace may have lost its last messages, so none counts as
   * extra then.
   */
  conclude(isCutOff = false): void {
    this.difference ??= this.earliestUnmatched({ missing: Infinity, extra: isCutOff ? 0 : Infinity });
  }

  private queues(port: string): PortQueues {
    if (!this.queuesByPort.has(port)) this.queuesByPort.set(port, { missing: new Fifo(), extra: new Fifo() });
    return this.queuesByPort.get(port)!;
  }

  private add(port: string, side: keyof PortQueues, message: EncodedMessage): void {
    if (this.difference) return;
    const queues = this.queues(port);
    queues[side].push(message);
    this.waitingBytes += message.bytes + OVERHEAD_BYTES;
    if (queues.missing.length > 0 && queues.extra.length > 0)
      this.compare(queues.missing.shift()!, queues.extra.shift()!);
    else if (this.waitingBytes > MAX_WAITING_BYTES) this.conclude();
  }

  private compare(expected: EncodedMessage, actual: EncodedMessage): void {
    this.waitingBytes -= expected.bytes + actual.bytes + 2 * OVERHEAD_BYTES;
    const otherKey = firstDifference(expected.key, actual.key);
    const fields = otherKey
      ? { ...otherKey, path: '(key)' }
      : firstDifference(expected.decode(), actual.decode(), this.tolerance);
    if (!fields) {
      this.agreed++;
      return;
    }
    const found = this.classify(expected, actual, fields);
    // Another port may have an unpaired message from before this one, which is then the first difference.
    const beforeMs = found.timeMs - ROUNDING_MS;
    this.difference =
      this.earliestUnmatched({ missing: beforeMs, extra: this.hasExactTimes ? beforeMs : 0 }) ?? found;
  }

  /** If two messages that differ also have different times, the earlier one has no counterpart. */
  private classify(
    expected: EncodedMessage,
    actual: EncodedMessage,
    fields: MessageDifference,
  ): ReplayDifference {
    const lagMs = this.hasExactTimes ? actual.timeMs - expected.timeMs : 0;
    if (lagMs > ROUNDING_MS) return unmatched(expected, 'missing');
    if (lagMs < -ROUNDING_MS) return unmatched(actual, 'extra');
    return differenceAt({ ...expected, aim: actual.aim, port: actual.port }, 'different', fields);
  }

  private earliestUnmatched(beforeMs: Record<keyof PortQueues, number>): ReplayDifference | undefined {
    const heads = [...this.queuesByPort.values()].flatMap((queues) =>
      (['missing', 'extra'] as const).flatMap((kind) => {
        const message = queues[kind].peek();
        return message && message.timeMs < beforeMs[kind] ? [{ message, kind }] : [];
      }),
    );
    const [first] = heads.sort((a, b) => a.message.timeMs - b.message.timeMs);
    return first && unmatched(first.message, first.kind);
  }
}
