// Finds the processes that an AIM has started and not ended. They inherit a mark in an environment variable, which
// identifies them even after they have left their parent and their process group.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

export const MARK_VARIABLE = 'AIF_CONFORM';
/** Only Linux shows another process's environment. */
export const CAN_SEE_PROCESSES = process.platform === 'linux';

/** A killed process takes a moment to disappear, so a process counts as leaked only after this wait. */
const EXIT_WAIT = { tries: 40, pauseMs: 50 };

interface ProcessInfo {
  pid: number;
  command: string;
}

function readProcFile(pid: number, file: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0');
  } catch {
    // The process has ended, or belongs to another user.
    return [];
  }
}

/** The live processes, other than this one, whose environment has `variable` set to `mark`. */
export function markedProcesses(mark: string, variable = MARK_VARIABLE): ProcessInfo[] {
  const pids = CAN_SEE_PROCESSES ? readdirSync('/proc').map(Number).filter(Number.isInteger) : [];
  return pids
    .filter((pid) => pid !== process.pid && readProcFile(pid, 'environ').includes(`${variable}=${mark}`))
    .map((pid) => ({ pid, command: readProcFile(pid, 'cmdline').join(' ').trim() }));
}

export async function leakedProcesses(mark: string): Promise<ProcessInfo[]> {
  for (let tries = 0; tries < EXIT_WAIT.tries && markedProcesses(mark).length > 0; tries++)
    await setTimeout(EXIT_WAIT.pauseMs);
  return markedProcesses(mark);
}

export function signalIfAlive(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // The process has already ended.
  }
}

export function killMarked(mark: string): void {
  for (const { pid } of markedProcesses(mark)) signalIfAlive(pid, 'SIGKILL');
}
