import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

export const MARK_VARIABLE = 'AIF_CONFORM';
/** Only Linux shows another process's environment. */
export const CAN_SEE_PROCESSES = process.platform === 'linux';

/** A killed process takes a moment to go. */
const PATIENCE = { tries: 40, pauseMs: 50 };

export interface ProcessInfo {
  pid: number;
  command: string;
}

function readProcFile(pid: number, file: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0');
  } catch {
    // It has ended, or is another user's.
    return [];
  }
}

/** The other processes that inherited the mark, even those that have left their group and their parent. */
export function markedProcesses(mark: string): ProcessInfo[] {
  const pids = CAN_SEE_PROCESSES ? readdirSync('/proc').map(Number).filter(Number.isInteger) : [];
  return pids
    .filter((pid) => pid !== process.pid && readProcFile(pid, 'environ').includes(`${MARK_VARIABLE}=${mark}`))
    .map((pid) => ({ pid, command: readProcFile(pid, 'cmdline').join(' ').trim() }));
}

export async function leakedProcesses(mark: string): Promise<ProcessInfo[]> {
  for (let tries = 0; tries < PATIENCE.tries && markedProcesses(mark).length > 0; tries++)
    await setTimeout(PATIENCE.pauseMs);
  return markedProcesses(mark);
}

export function killMarked(mark: string): void {
  for (const { pid } of markedProcesses(mark)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  }
}
