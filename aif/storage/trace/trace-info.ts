import type { ClockMode, ParameterValue } from '../../metadata/graph.js';
import { TraceFile } from './trace-file.js';
import type { Disturbance } from './trace-format.js';
import type { TraceOrigin } from './trace-origin.js';

export interface TracePort {
  aim: string;
  port: string;
  type: string;
  count: number;
  /** The size of the payloads, before compression. */
  bytes: number;
  /** Messages a second over the whole trace, or null if the trace has no duration. */
  ratePerSecond: number | null;
}

/** A summary of a trace. `version`, `workflow` and `clock` are null if the trace is cut off inside its header. */
export interface TraceInfo {
  version: number | null;
  workflow: string | null;
  clock: ClockMode | null;
  params: Record<string, ParameterValue>;
  origin?: TraceOrigin;
  /** The run's clock at the last message. */
  durationMs: number;
  messages: number;
  /** Whether the file ends early, as after a crash. The figures then cover its whole chunks. */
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

/** Reads a whole trace, without decoding its messages, and summarises it. */
export async function traceInfo(path: string): Promise<TraceInfo> {
  const file = new TraceFile(path);
  const ports = new Map<string, Omit<TracePort, 'ratePerSecond'>>();
  let messages = 0;
  let durationMs = 0;
  for await (const { channel, timeMs, data } of file.entries()) {
    const { aim, port, typeName } = channel;
    const totals = ports.get(portName(channel)) ?? { aim, port, type: typeName, count: 0, bytes: 0 };
    ports.set(portName(channel), totals);
    totals.count++;
    totals.bytes += data.length;
    messages++;
    durationMs = Math.max(durationMs, timeMs);
  }
  return {
    ...(file.header ?? { version: null, workflow: null, clock: null, params: {} }),
    durationMs,
    messages,
    cutOff: file.isCutOff,
    ports: [...ports.keys()].sort().map((name) => {
      const totals = ports.get(name)!;
      return { ...totals, ratePerSecond: durationMs > 0 ? (1000 * totals.count) / durationMs : null };
    }),
    disturbed: file.disturbed,
  };
}
