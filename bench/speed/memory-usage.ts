// Measures the memory of a process and all its descendants, from Linux's /proc.
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

export interface MemoryUsage {
  processes: number;
  /** Resident memory, in which a program's code counts once, however many processes share it. */
  megabytes: number;
  /** The plain sum of resident sizes, in which shared code counts once for each process. */
  residentMegabytes: number;
}

export const CAN_MEASURE_MEMORY = existsSync('/proc/self/status');

export function memoryUsageOf(pid: number): MemoryUsage {
  const sum = { processes: 0, megabytes: 0, residentMegabytes: 0 };
  /** The resident code of each executable. Linux's own PSS would also divide it among processes that are not ours. */
  const code = new Map<string, number>();
  // The loop also visits the children that it appends.
  const pids = [String(pid)];
  for (const each of pids) {
    try {
      const sizes = readFileSync(`/proc/${each}/status`, 'utf8');
      const megabytes = (field: RegExp): number => (1024 * Number(field.exec(sizes)?.[1] ?? 0)) / 1e6;
      const resident = megabytes(/^VmRSS:\s*(\d+)/m);
      const files = megabytes(/^RssFile:\s*(\d+)/m);
      const program = readlinkSync(`/proc/${each}/exe`);
      sum.processes++;
      sum.megabytes += resident - files;
      sum.residentMegabytes += resident;
      code.set(program, Math.max(files, code.get(program) ?? 0));
      for (const thread of readdirSync(`/proc/${each}/task`))
        pids.push(...(readFileSync(`/proc/${each}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? []));
    } catch {
      // The process has just ended.
    }
  }
  for (const files of code.values()) sum.megabytes += files;
  return sum;
}
