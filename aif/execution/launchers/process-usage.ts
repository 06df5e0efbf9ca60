import { readdirSync, readFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_EVERY_MS = 200;
const COLLECT_FROM = 0.7;

export function formatMegabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6)} MB`;
}

/** Collects garbage whenever this process has grown near the limit. Buffers lie outside the heap, and its flags. */
export function collectGarbageNearLimit(limitBytes: number): void {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  let fromBytes = process.memoryUsage.rss() + limitBytes * COLLECT_FROM;
  setInterval(() => {
    if (process.memoryUsage.rss() < fromBytes) return;
    collect();
    // What is left is in use, and collecting it over and over would only cost time.
    fromBytes = Math.max(fromBytes, process.memoryUsage.rss() + limitBytes / 20);
  }, COLLECT_EVERY_MS).unref();
}

export interface ProcessUsage {
  memoryBytes: number;
  cpuMs: number;
}

/** Linux counts processor time in hundredths of a second. */
const CPU_TICK_MS = 10;

/** What a process takes, with all that it has started. Undefined if it has gone, or if there is no /proc. */
export function usageOf(pid: number): ProcessUsage | undefined {
  try {
    const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, 'utf8');
    const times = read('stat')
      .replace(/^.*\) /s, '')
      .split(' ')
      .slice(11, 15);
    const usage = {
      memoryBytes: 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(read('status'))?.[1] ?? 0),
      cpuMs: CPU_TICK_MS * times.reduce((sum, ticks) => sum + Number(ticks), 0),
    };
    for (const child of childrenOf(pid).flatMap((other) => usageOf(other) ?? [])) {
      usage.memoryBytes += child.memoryBytes;
      usage.cpuMs += child.cpuMs;
    }
    return usage;
  } catch {
    return undefined;
  }
}

function childrenOf(pid: number): number[] {
  // A controller's children are its workers and its broker, which are not its own use.
  if (pid === process.pid) return [];
  return readdirSync(`/proc/${pid}/task`).flatMap((thread) => {
    try {
      return readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8')
        .split(' ')
        .filter(Boolean)
        .map(Number);
    } catch {
      return [];
    }
  });
}
