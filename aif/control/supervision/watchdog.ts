import { formatMegabytes } from '../../execution/launchers/process-usage.js';
import { HEARTBEAT_MS } from '../../execution/protocol.js';
import { CONTROLLER_WORKER } from '../boundary.js';
import type { WorkerProcess } from './worker-process.js';
import type { WorkerRegistry } from './worker-registry.js';

/** The broker may be away for this many liveness periods. */
const BROKER_PATIENCE = 3;
/** A worker may be over its memory limit for one check, since it may be garbage, unless it is this far over. */
const FAR_OVER = 2;

function checksIn(durationMs: number): number {
  return Math.max(2, durationMs / HEARTBEAT_MS);
}

function checkMemory(process: WorkerProcess): void {
  const { memoryBytes: limit } = process.launch.policy;
  if (limit === undefined || process.emptyBytes === undefined) return;
  const used = (process.usage?.memoryBytes ?? 0) - process.emptyBytes;
  process.heavyChecks = used > limit ? process.heavyChecks + 1 : 0;
  if (process.heavyChecks < 2 && used < limit * FAR_OVER) return;
  process.fail({
    message: `it took ${formatMegabytes(used)} of memory, and its limit is ${formatMegabytes(limit)}`,
  });
}

/**
 * Call once a heartbeat. Fails the workers that are silent or too large, and returns false if the broker is lost.
 * It counts checks and not time, so that a suspended machine or a busy controller condemns no one.
 */
export function checkWorkerHealth(registry: WorkerRegistry): boolean {
  registry.processes.forEach(checkMemory);
  // Our own worker's heartbeats go through the broker too. While they are missing, no other worker is to blame.
  const own = registry.slot(CONTROLLER_WORKER).process;
  if (own.state !== 'running') return true;
  if (++own.silentChecks > 2) return own.silentChecks <= checksIn(own.launch.livenessMs) * BROKER_PATIENCE;
  for (const process of registry.processes) {
    const { livenessMs } = process.launch;
    if (process === own || process.state !== 'running' || ++process.silentChecks <= checksIn(livenessMs))
      continue;
    process.fail({ message: `it gave no sign of life for ${livenessMs / 1000} s` });
  }
  return true;
}
