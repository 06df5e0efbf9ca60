import type { ClockMode, ParameterValue } from '../../metadata/graph.js';
import { TraceFile } from './trace-file.js';
import type { Disturbance } from './trace-format.js';
import type { TraceOrigin } from './trace-origin.js';

export interface TracePort {
  aim: string;
  port: string;
  type: string;
  count: number;
  /** Of the payloads, before compression. */
  bytes: number;
  /** Over the whole trace; null if that takes no time. */
  ratePerSecond: number | null;
}

/** The first three are null for a trace that is cut off inside its header. */
export interface TraceInfo {
  version: number | null;
  workflow: string | null;
  clock: ClockMode | null;
  params: Record<string, ParameterValue>;
  origin?: TraceOrigin;
  /** The run's clock at the last message. */
  durationMs: number;
  messages: number;
  cutOff: boolean;
  ports: TracePort[];
  /** The AIMs that dropped messages, or were restarted or swapped, where the trace says so. */
  disturbed: Disturbance[];
}

export function portName({ aim, port }: { aim: string; port: string }): string {
  return `${aim}.${port}`;
}

export function cutOffNotice(path: string): string {
  return `${path} is cut off, so only its whole chunks are used.`;
}

/** Reads a whole trace, decoding no message, and sums it up. */
export async function traceInfo(path: string): Promise<TraceInfo> {
  const file = new TraceFile(path);
  const ports = new Map<string, Omit<TracePort, 'ratePerSecond'>>();
  let [messages, durationMs] = [0, 0];
  for await (const { channel, timeMs, data } of file.entries()) {
    const { aim, port, typeName } = channel;
    const sums = ports.get(portName(channel)) ?? { aim, port, type: typeName, count: 0, bytes: 0 };
    ports.set(portName(channel), sums);
    sums.count++;
    sums.bytes += data.length;
    messages++;
    durationMs = Math.max(durationMs, timeMs);
  }
  return {
    ...(file.header ?? { version: null, workflow: null, clock: null, params: {} }),
    durationMs,
    messages,
    cutOff: file.isCutOff,
    ports: [...ports.keys()].sort().map((name) => {
      const sums = ports.get(name)!;
      return { ...sums, ratePerSecond: durationMs > 0 ? (1000 * sums.count) / durationMs : null };
    }),
    disturbed: file.disturbed,
  };
}
