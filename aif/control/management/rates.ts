// Turns two readings of a run's cumulative counters into rates, as `aif top` and the dashboard show them.
import {
  combine,
  countOf,
  type DurationHistogram,
  emptyHistogram,
  quantileMs,
} from '../../execution/histogram.js';
import { sum } from '../../platform/sum.js';
import type { RunStats } from '../operations.js';
import type { AimReport, AimStats } from '../reports.js';

/** In milliseconds. Both are null if no message was handled. */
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

/** One percent of a second. */
const MS_PER_PERCENT = 10;

type Reading = Pick<RunStats, 'atMs' | 'aims'>;

function latencyOf(histogram: DurationHistogram): Latency {
  return { median: quantileMs(histogram, 0.5), p99: quantileMs(histogram, 0.99) };
}

/** The share of one core that an AIM's process used, or null if it was not measured both times. */
function cpuPercentOf(earlier: AimStats | undefined, later: AimStats, seconds: number): number | null {
  if (!later.usage || !earlier?.usage || earlier.pid !== later.pid) return null;
  const cpuMsPerSecond = Math.max(0, later.usage.cpuMs - earlier.usage.cpuMs) / seconds;
  return cpuMsPerSecond / MS_PER_PERCENT;
}

function aimRates(later: AimStats, earlier: AimStats | undefined, seconds: number): AimRates {
  const { readings, usage, ...report } = later;
  // After a restart the counters begin from 0. If the worker did not answer the first time, its rates come
  // out as 0.
  const baseline = earlier?.restarts === report.restarts ? (earlier.readings ?? readings) : undefined;
  // Histograms are cumulative, so the earlier one is subtracted.
  const latencies = (readings?.inputs ?? []).map(({ latency }, index) =>
    combine(latency, baseline?.inputs[index]?.latency ?? emptyHistogram(), -1),
  );
  const inputs = (readings?.inputs ?? []).map(({ latency: _latency, ...port }, index) => {
    return {
      ...port,
      perSecond: countOf(latencies[index]!) / seconds,
      latencyMs: latencyOf(latencies[index]!),
    };
  });
  const outputs = (readings?.outputs ?? []).map(({ name, sent, bytes, waiting }, index) => {
    const from = baseline?.outputs[index] ?? { sent: 0, bytes: 0 };
    return {
      name,
      perSecond: (sent - from.sent) / seconds,
      bytesPerSecond: (bytes - from.bytes) / seconds,
      waiting,
    };
  });
  return {
    ...report,
    isAnswering: readings !== undefined,
    inPerSecond: sum(inputs.map(({ perSecond }) => perSecond)),
    outPerSecond: sum(outputs.map(({ perSecond }) => perSecond)),
    queued: sum(inputs.map(({ queued }) => queued)),
    latencyMs: latencyOf(latencies.reduce((all, value) => combine(all, value), emptyHistogram())),
    deadlineMisses: readings?.deadlineMisses ?? 0,
    memoryBytes: usage?.memoryBytes ?? null,
    cpuPercent: cpuPercentOf(earlier, later, seconds),
    inputs,
    outputs,
  };
}

/** What each AIM did between two readings of a run. */
export function ratesBetween(earlier: Reading, later: Reading): AimRates[] {
  const seconds = Math.max(1, later.atMs - earlier.atMs) / 1000;
  return later.aims.map((aim, index) => aimRates(aim, earlier.aims[index], seconds));
}
