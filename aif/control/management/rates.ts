import {
  combine,
  countOf,
  type DurationHistogram,
  emptyHistogram,
  quantileMs,
} from '../../execution/histogram.js';
import type { RunStats } from '../operations.js';
import type { AimReport, AimStats } from '../reports.js';

/** Null where no message was handled. */
export interface Latency {
  median: number | null;
  p99: number | null;
}

export interface AimRates extends AimReport {
  /** False if its worker is down or frozen. Its rates are then 0. */
  isAnswering: boolean;
  inPerSecond: number;
  outPerSecond: number;
  queued: number;
  latencyMs: Latency;
  deadlineMisses: number;
  memoryBytes: number | null;
  cpuPercent: number | null;
  inputs: {
    name: string;
    perSecond: number;
    queued: number;
    depth: number;
    dropped: number;
    latencyMs: Latency;
  }[];
  outputs: { name: string; perSecond: number; bytesPerSecond: number; waiting: number }[];
}

type Reading = Pick<RunStats, 'atMs' | 'aims'>;

function latencyOf(histogram: DurationHistogram): Latency {
  return { median: quantileMs(histogram, 0.5), p99: quantileMs(histogram, 0.99) };
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

function aimRates(
  { readings, usage, ...report }: AimStats,
  earlier: AimStats | undefined,
  seconds: number,
): AimRates {
  // A restart counts from 0 again. If it did not answer before, there is nothing to measure from.
  const before = earlier?.restarts === report.restarts ? (earlier.readings ?? readings) : undefined;
  const latencies = (readings?.inputs ?? []).map(({ latency }, at) =>
    combine(latency, before?.inputs[at]?.latency ?? emptyHistogram(), -1),
  );
  const inputs = (readings?.inputs ?? []).map(({ latency: _latency, ...port }, at) => {
    return { ...port, perSecond: countOf(latencies[at]!) / seconds, latencyMs: latencyOf(latencies[at]!) };
  });
  const outputs = (readings?.outputs ?? []).map(({ name, sent, bytes, waiting }, at) => {
    const from = before?.outputs[at] ?? { sent: 0, bytes: 0 };
    return {
      name,
      perSecond: (sent - from.sent) / seconds,
      bytesPerSecond: (bytes - from.bytes) / seconds,
      waiting,
    };
  });
  const cpuBefore = earlier?.pid === report.pid ? earlier.usage?.cpuMs : undefined;
  return {
    ...report,
    isAnswering: readings !== undefined,
    inPerSecond: sum(inputs.map(({ perSecond }) => perSecond)),
    outPerSecond: sum(outputs.map(({ perSecond }) => perSecond)),
    queued: sum(inputs.map(({ queued }) => queued)),
    latencyMs: latencyOf(latencies.reduce((all, each) => combine(all, each), emptyHistogram())),
    deadlineMisses: readings?.deadlineMisses ?? 0,
    memoryBytes: usage?.memoryBytes ?? null,
    cpuPercent: usage && cpuBefore !== undefined ? Math.max(0, usage.cpuMs - cpuBefore) / seconds / 10 : null,
    inputs,
    outputs,
  };
}

/** What each AIM did between two readings of a run. */
export function ratesBetween(earlier: Reading, later: Reading): AimRates[] {
  const seconds = Math.max(1, later.atMs - earlier.atMs) / 1000;
  return later.aims.map((aim, at) => aimRates(aim, earlier.aims[at], seconds));
}
