import {
  constants,
  type NodeGCPerformanceDetail,
  type PerformanceEntry,
  PerformanceObserver,
} from 'node:perf_hooks';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const CHECK_EVERY_MS = 200;
/** The share of its limit by which the process may grow before the first forced collection. */
const FIRST_THRESHOLD_SHARE = 0.7;
/** The share of its limit by which the process must grow between two forced collections. */
const MIN_GROWTH_SHARE = 0.05;
/** Full collections are frequent once this many come within this time. */
const FREQUENT = { count: 3, withinMs: 4000 };
/** At 400, each worker of a large match took some 45 MB more than at 100, and had no fewer late ticks. */
const BUSY_GROWTH_PERCENT = 200;

/** Forces a garbage collection whenever this process nears its memory limit. V8's heap flags do not cover buffers. */
export function collectGarbageNearLimit(limitBytes: number): void {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  const minGrowthBytes = limitBytes * MIN_GROWTH_SHARE;
  let thresholdBytes = process.memoryUsage.rss() + limitBytes * FIRST_THRESHOLD_SHARE;
  setInterval(() => {
    if (process.memoryUsage.rss() < thresholdBytes) return;
    collect();
    // What is left is in use, so collecting again before the process has grown would only cost time.
    thresholdBytes = Math.max(thresholdBytes, process.memoryUsage.rss() + minGrowthBytes);
  }, CHECK_EVERY_MS).unref();
}

type GcEntry = PerformanceEntry & { detail?: NodeGCPerformanceDetail };

export class CollectionRate {
  private timesMs: number[] = [];

  /** Counts a full collection. */
  isFrequentAfter(timeMs: number): boolean {
    this.timesMs = [...this.timesMs, timeMs].filter((earlierMs) => timeMs - earlierMs <= FREQUENT.withinMs);
    return this.timesMs.length >= FREQUENT.count;
  }
}

/**
 * Lets the heap grow further between full collections, once they have become frequent. A worker starts with a tight
 * heap, which suits most. But V8 counts retained messages as growth, so under heavy traffic it would collect several
 * times a second, and each time stall the worker's AIMs.
 */
export function growHeapWhenBusy(): void {
  const rate = new CollectionRate();
  const observer = new PerformanceObserver((list) => {
    for (const { detail, startTime } of list.getEntries() as GcEntry[]) {
      const isFull = detail?.kind === constants.NODE_PERFORMANCE_GC_MAJOR;
      if (!isFull || !rate.isFrequentAfter(startTime)) continue;
      setFlagsFromString(`--heap-growing-percent=${BUSY_GROWTH_PERCENT}`);
      observer.disconnect();
    }
  });
  observer.observe({ entryTypes: ['gc'] });
}
