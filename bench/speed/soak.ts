// The soak test: measures whether memory grows over a long match.
import { RunError } from '../../aif/platform/errors.js';
import { CAN_MEASURE_MEMORY, type MemoryUsage } from './memory-usage.js';
import { playRealTime } from './real-time.js';
import { median } from './statistics.js';
import type { Workload } from './workload.js';

export interface SoakSize {
  players: number;
  warmUpMinutes: number;
  minutes: number;
}

export interface MemoryGrowth {
  /** The medians of the first and the last tenth of the time after the warm-up. */
  firstMegabytes: number;
  lastMegabytes: number;
  growth: number;
  peakMegabytes: number;
  peakResidentMegabytes: number;
}

export interface SoakResult {
  size: SoakSize;
  processes: MemoryGrowth;
  oneWorker: MemoryGrowth;
}

const SAMPLES = 400;
const TICKS_PER_MINUTE = 3600;

export function growthOf(samples: MemoryUsage[], warmUpSamples: number): MemoryGrowth {
  const settled = samples.slice(warmUpSamples).map(({ megabytes }) => megabytes);
  const tenth = Math.ceil(settled.length / 10);
  const firstMegabytes = median(settled.slice(0, tenth));
  const lastMegabytes = median(settled.slice(-tenth));
  return {
    firstMegabytes,
    lastMegabytes,
    growth: lastMegabytes / firstMegabytes - 1,
    peakMegabytes: Math.max(...samples.map(({ megabytes }) => megabytes)),
    peakResidentMegabytes: Math.max(...samples.map(({ residentMegabytes }) => residentMegabytes)),
  };
}

/** The two placements play side by side. */
export async function measureSoak(workload: Workload, size: SoakSize): Promise<SoakResult> {
  if (!CAN_MEASURE_MEMORY)
    throw new RunError("the soak reads memory from Linux's /proc, which this system lacks");
  const { players, minutes, warmUpMinutes } = size;
  const ticks = Math.ceil(minutes * TICKS_PER_MINUTE);
  const sampleMs = (minutes * 60_000) / SAMPLES;
  const play = async (placement: 'processes' | 'oneWorker'): Promise<MemoryGrowth> => {
    const { result, memory } = await playRealTime({ placement, players, ticks, ...workload, sampleMs });
    // A restart would free memory, and so hide a leak.
    if (result.status !== 'completed' || result.aims.some(({ restarts }) => restarts > 0))
      throw new RunError(
        `the soak (${placement}) did not play through: ${result.error?.message ?? 'an AIM was restarted'}`,
      );
    return growthOf(memory.slice(0, SAMPLES), Math.round((SAMPLES * warmUpMinutes) / minutes));
  };
  const [processes, oneWorker] = await Promise.all([play('processes'), play('oneWorker')]);
  return { size, processes, oneWorker };
}
