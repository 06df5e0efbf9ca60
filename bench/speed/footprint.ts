// The memory of a process and all that it has started, from Linux's /proc.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

export interface Footprint {
  processes: number;
  /** The sum of proportional set sizes, in which a page that several share, such as Node's own code, counts once. */
  megabytes: number;
  /** The sum of resident sizes, in which it counts once for each. */
  residentMegabytes: number;
}

export const CAN_WEIGH = existsSync('/proc/self/smaps_rollup');

export function footprintOf(pid: number): Footprint {
  const sum = { processes: 0, megabytes: 0, residentMegabytes: 0 };
  const waiting = [String(pid)];
  for (const each of waiting) {
    try {
      const sizes = readFileSync(`/proc/${each}/smaps_rollup`, 'utf8');
      const megabytes = (field: RegExp): number => (1024 * Number(field.exec(sizes)?.[1] ?? 0)) / 1e6;
      sum.processes++;
      sum.megabytes += megabytes(/^Pss:\s*(\d+)/m);
      sum.residentMegabytes += megabytes(/^Rss:\s*(\d+)/m);
      for (const thread of readdirSync(`/proc/${each}/task`))
        waiting.push(...(readFileSync(`/proc/${each}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? []));
    } catch {
      // It has just ended.
    }
  }
  return sum;
}
