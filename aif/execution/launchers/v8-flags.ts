import { availableParallelism } from 'node:os';
import type { LaunchPolicy } from './launcher.js';

const MEGABYTE = 1024 * 1024;
/** The heap of a worker with no AIM, and some to spare, so that the limit is met before V8 gives up. */
const OWN_HEAP_MB = 48;
/** A process takes up to three times this for young objects. At V8's own size that was a third of a worker's memory. */
const YOUNG_MB = { eachAim: 2, most: 16 };
const OLD = { firstMb: 24, growthPercent: 100 };
/** Node's own number of threads for compiling and collecting. */
const MOST_HELPERS = 4;
const CROWDED_WORKERS_A_CORE = 4;

/** What the process of one of our own workers is started with. */
export function v8Flags(policy: LaunchPolicy, cores = availableParallelism()): string[] {
  const { memoryBytes = Infinity, aimCount = 1, workerCount = 1 } = policy;
  const limitMb = Math.ceil(memoryBytes / MEGABYTE);
  const youngMb = Math.min(YOUNG_MB.most, YOUNG_MB.eachAim * aimCount, Math.ceil(limitMb / 32));
  const flags = [`--max-semi-space-size=${youngMb}`];
  // Left alone, V8 lets some 64 MB of dead messages pile up in each process before it collects them.
  flags.push(`--initial-old-space-size=${OLD.firstMb}`, `--heap-growing-percent=${OLD.growthPercent}`);
  // V8 lets garbage pile up according to the size of its heap, so that has to fit the limit.
  if (limitMb < Infinity) flags.push(`--max-old-space-size=${limitMb + OWN_HEAP_MB}`);
  // V8's helper threads must not take the core of the AIMs' own, nor make it wait while they queue for one.
  flags.push(`--v8-pool-size=${Math.max(1, Math.min(MOST_HELPERS, cores - 1))}`, '--no-parallel-scavenge');
  // With V8's usual inlining, a dozen workers that warm up at once on two cores spend a third of them on compiling.
  // With less of it, messages take a fifth longer for good. AIMs that share a worker compile their common code once.
  if (aimCount === 1 && workerCount > CROWDED_WORKERS_A_CORE * cores)
    flags.push('--max-inlined-bytecode-size-cumulative=100');
  return flags;
}
