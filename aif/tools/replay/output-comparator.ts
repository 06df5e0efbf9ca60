import { firstDifference, type MessageDifference } from '../../communication/codec/compare-messages.js';
import { Fifo } from '../../communication/fifo.js';
import type { Endpoint } from '../../communication/links/link.js';

/** The first message in which a replay parts from its trace. */
export interface ReplayDifference extends Endpoint, MessageDifference {
  /** `missing` is in the trace alone, and `extra` in the replay alone. */
  kind: 'different' | 'missing' | 'extra';
  key: string;
  sequence: number;
  timeMs: number;
}

/** A message of the trace or of the replay. It stays encoded while it waits for the other. */
export interface EncodedMessage extends Endpoint {
  key: string;
  sequence: number;
  timeMs: number;
  bytes: number;
  decode(): unknown;
}

type PortQueues = Record<'missing' | 'extra', Fifo<EncodedMessage>>;

/** The most by which a trace may have rounded a time. */
export const ROUNDING_MS = 1e-6;
/** One side may be this far ahead of the other. Beyond it, the other is taken to have stopped. */
const MAX_WAITING_BYTES = 64 * 1024 * 1024;
const OVERHEAD_BYTES = 256;

function differenceAt(
  { aim, port, key, sequence, timeMs }: EncodedMessage,
  kind: ReplayDifference['kind'],
  fields: MessageDifference,
): ReplayDifference {
  return { kind, aim, port, key, sequence, timeMs, ...fields };
}

function unmatched(message: EncodedMessage, kind: keyof PortQueues): ReplayDifference {
  const [expected, actual] =
    kind === 'missing' ? [message.decode(), undefined] : [undefined, message.decode()];
  return differenceAt(message, kind, firstDifference(expected, actual)!);
}

/** Pairs each port's recorded and replayed messages in order, and keeps the first difference. It does no I/O. */
export class OutputComparator {
  agreed = 0;
  difference: ReplayDifference | undefined;

  private readonly queuesByPort = new Map<string, PortQueues>();
  private waitingBytes = 0;

  /** On the stepped clock, times tell a message that is out of place from one that is wrong. */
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

  /** Whether the replay still owes a recorded message of this port. */
  isAwaiting(port: string): boolean {
    return !this.difference && this.queues(port).missing.length > 0;
  }

  /** Neither side has more to come. What a cut-off trace lacks may have been lost with its end, so it is not extra. */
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
    if (!fields) return void this.agreed++;
    const lagMs = this.hasExactTimes ? actual.timeMs - expected.timeMs : 0;
    const found =
      lagMs > ROUNDING_MS
        ? unmatched(expected, 'missing')
        : lagMs < -ROUNDING_MS
          ? unmatched(actual, 'extra')
          : differenceAt({ ...expected, aim: actual.aim, port: actual.port }, 'different', fields);
    const beforeMs = found.timeMs - ROUNDING_MS;
    this.difference =
      this.earliestUnmatched({ missing: beforeMs, extra: this.hasExactTimes ? beforeMs : 0 }) ?? found;
  }

  private earliestUnmatched(beforeMs: Record<keyof PortQueues, number>): ReplayDifference | undefined {
    const heads = [...this.queuesByPort.values()].flatMap((queues) =>
      (['missing', 'extra'] as const).flatMap((kind) => {
        const message = queues[kind].peek();
        return message && message.timeMs < beforeMs[kind] ? [{ sample: message, kind }] : [];
      }),
    );
    const [first] = heads.sort((a, b) => a.sample.timeMs - b.sample.timeMs);
    return first && unmatched(first.sample, first.kind);
  }
}
