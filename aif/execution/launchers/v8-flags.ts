import { availableParallelism } from 'node:os';
import type { LaunchPolicy } from './launcher.js';

const MEGABYTE = 1024 * 1024;
/**
 * The heap of a worker with no AIM, plus a margin, so that the memory limit is reached before V8 runs out of heap.
 */
const BASE_HEAP_MB = 48;
/**
 * The semi-space size. The young generation takes up to three times this, which at V8's default size is a third of
 * a worker's memory. The shared workers of a run can afford `perRun` among them, and unacknowledged messages then die
 * young. A lone AIM's messages are handled faster with a size that fits the processor's cache.
 */
const YOUNG_MB = { perAim: 2, perRun: 40, max: 16 };
const OLD = { initialMb: 24, growthPercent: 100 };
/** A worker whose AIMs ask for memory spends some of it on collecting garbage less often. */
const REQUESTED = { youngShare: 1 / 8, growthPercent: 400 };
/** Node's default number of helper threads, which compile code and collect garbage. */
const MAX_HELPER_THREADS = 4;
const CROWDED_WORKERS_PER_CORE = 4;

/**
 * The V8 flags of a worker process. A lower priority for V8's helper threads, and other malloc settings, measured no
 * better.
 */
export function v8Flags(policy: LaunchPolicy, cores = availableParallelism()): string[] {
  const { memoryBytes = Infinity, requestedBytes = 0, aimCount = 1, workerCount = 1 } = policy;
  const limitMb = Math.ceil(memoryBytes / MEGABYTE);
  const wantedMb = Math.max(
    YOUNG_MB.perAim * aimCount,
    aimCount > 1 ? Math.floor(YOUNG_MB.perRun / workerCount) : 0,
    Math.ceil((REQUESTED.youngShare * requestedBytes) / MEGABYTE),
  );
  const { growthPercent } = requestedBytes > 0 && limitMb === Infinity ? REQUESTED : OLD;
  const youngMb = Math.min(YOUNG_MB.max, wantedMb, Math.ceil(limitMb / 32));
  const flags = [`--max-semi-space-size=${youngMb}`];
  // Left alone, V8 lets some 64 MB of dead messages pile up in each process before it collects them.
  flags.push(`--initial-old-space-size=${OLD.initialMb}`, `--heap-growing-percent=${growthPercent}`);
  // V8 lets garbage pile up according to the size of its heap, so that has to fit the limit.
  if (limitMb < Infinity) flags.push(`--max-old-space-size=${limitMb + BASE_HEAP_MB}`);
  // V8's helper threads must leave a core to the AIMs' thread. Nor may that thread wait for them in a young
  // collection, since that wait makes ticks late.
  flags.push(
    `--v8-pool-size=${Math.max(1, Math.min(MAX_HELPER_THREADS, cores - 1))}`,
    '--no-parallel-scavenge',
  );
  // With V8's default inlining, a dozen workers that warm up at once on two cores spend a third of the CPU on
  // compiling. With less inlining, every message takes a fifth longer, so it is reduced only on a crowded machine.
  // AIMs that share a worker compile their common code only once.
  if (aimCount === 1 && workerCount > CROWDED_WORKERS_PER_CORE * cores)
    flags.push('--max-inlined-bytecode-size-cumulative=100');
  return flags;
}
