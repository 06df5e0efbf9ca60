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
export interface Sample extends Endpoint {
  key: string;
  sequence: number;
  timeMs: number;
  bytes: number;
  decode(): unknown;
}

type Lane = Record<'missing' | 'extra', Fifo<Sample>>;

/** The most by which a trace may have rounded a time. */
export const ROUNDING_MS = 1e-6;
/** One side may be this far ahead of the other. Beyond it, the other is taken to have stopped. */
const MAX_WAITING_BYTES = 64 * 1024 * 1024;
const OVERHEAD_BYTES = 256;

function differenceAt(
  { aim, port, key, sequence, timeMs }: Sample,
  kind: ReplayDifference['kind'],
  fields: MessageDifference,
): ReplayDifference {
  return { kind, aim, port, key, sequence, timeMs, ...fields };
}

function unmatched(sample: Sample, kind: keyof Lane): ReplayDifference {
  const [expected, actual] = kind === 'missing' ? [sample.decode(), undefined] : [undefined, sample.decode()];
  return differenceAt(sample, kind, firstDifference(expected, actual)!);
}

/** Pairs each port's recorded and replayed messages in order, and keeps the first difference. It does no I/O. */
export class Comparer {
  agreed = 0;
  difference: ReplayDifference | undefined;

  private readonly lanes = new Map<string, Lane>();
  private waitingBytes = 0;

  /** On the stepped clock, times tell a message that is out of place from one that is wrong. */
  constructor(
    private readonly tolerance: number,
    private readonly hasExactTimes: boolean,
  ) {}

  expect(port: string, sample: Sample): void {
    this.add(port, 'missing', sample);
  }

  receive(port: string, sample: Sample): void {
    this.add(port, 'extra', sample);
  }

  /** Whether the replay still owes a recorded message of this port. */
  isAwaiting(port: string): boolean {
    return !this.difference && this.lane(port).missing.length > 0;
  }

  /** Neither side has more to come. What a cut-off trace lacks may have been lost with its end, so it is not extra. */
  conclude(isCutOff = false): void {
    this.difference ??= this.earliestUnmatched({ missing: Infinity, extra: isCutOff ? 0 : Infinity });
  }

  private lane(port: string): Lane {
    if (!this.lanes.has(port)) this.lanes.set(port, { missing: new Fifo(), extra: new Fifo() });
    return this.lanes.get(port)!;
  }

  private add(port: string, side: keyof Lane, sample: Sample): void {
    if (this.difference) return;
    const lane = this.lane(port);
    lane[side].push(sample);
    this.waitingBytes += sample.bytes + OVERHEAD_BYTES;
    if (lane.missing.length > 0 && lane.extra.length > 0)
      this.compare(lane.missing.shift()!, lane.extra.shift()!);
    else if (this.waitingBytes > MAX_WAITING_BYTES) this.conclude();
  }

  private compare(expected: Sample, actual: Sample): void {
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

  private earliestUnmatched(beforeMs: Record<keyof Lane, number>): ReplayDifference | undefined {
    const heads = [...this.lanes.values()].flatMap((lane) =>
      (['missing', 'extra'] as const).flatMap((kind) => {
        const sample = lane[kind].peek();
        return sample && sample.timeMs < beforeMs[kind] ? [{ sample, kind }] : [];
      }),
    );
    const [first] = heads.sort((a, b) => a.sample.timeMs - b.sample.timeMs);
    return first && unmatched(first.sample, first.kind);
  }
}
