import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const CHECK_EVERY_MS = 200;
/** The share of its limit by which the process may grow before the first forced collection. */
const FIRST_THRESHOLD_SHARE = 0.7;
/** The share of its limit by which the process must grow between two forced collections. */
const MIN_GROWTH_SHARE = 0.05;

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
