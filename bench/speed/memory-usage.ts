// The memory of a process and all that it has started, from Linux's /proc.
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

export interface MemoryUsage {
  processes: number;
  /** Resident memory, in which a program's code counts once, however many processes share it. */
  megabytes: number;
  /** The sum of resident sizes, in which it counts once for each. */
  residentMegabytes: number;
}

export const CAN_MEASURE_MEMORY = existsSync('/proc/self/status');

export function memoryUsageOf(pid: number): MemoryUsage {
  const sum = { processes: 0, megabytes: 0, residentMegabytes: 0 };
  /** By executable. Linux's own proportional size would also share it out among processes that are not ours. */
  const code = new Map<string, number>();
  const waiting = [String(pid)];
  for (const each of waiting) {
    try {
      const sizes = readFileSync(`/proc/${each}/status`, 'utf8');
      const megabytes = (field: RegExp): number => (1024 * Number(field.exec(sizes)?.[1] ?? 0)) / 1e6;
      const [resident, files] = [megabytes(/^VmRSS:\s*(\d+)/m), megabytes(/^RssFile:\s*(\d+)/m)];
      const program = readlinkSync(`/proc/${each}/exe`);
      sum.processes++;
      sum.megabytes += resident - files;
      sum.residentMegabytes += resident;
      code.set(program, Math.max(files, code.get(program) ?? 0));
      for (const thread of readdirSync(`/proc/${each}/task`))
        waiting.push(...(readFileSync(`/proc/${each}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? []));
    } catch {
      // It has just ended.
    }
  }
  for (const files of code.values()) sum.megabytes += files;
  return sum;
}
