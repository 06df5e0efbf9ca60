import type { ChildProcess } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { constants, setPriority } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { codeOf } from '../../platform/errors.js';
import { isRunning } from './child-processes.js';

const NICENESS = constants.priority.PRIORITY_BELOW_NORMAL;
/** Linux rate-limits an ordinary user's changes of autogroup priority. This is just over its interval. */
const RETRY_MS = 110;

/** Lowers a process's CPU priority. It is only a hint, so a refusal by the system is ignored. */
export async function lowerPriority(child: ChildProcess): Promise<void> {
  while (isRunning(child)) {
    try {
      setPriority(child.pid, NICENESS);
      // Linux shares the processor among sessions first, and each worker is a session of its own.
      return await writeFile(`/proc/${child.pid}/autogroup`, String(NICENESS));
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') return;
      await setTimeout(RETRY_MS, undefined, { ref: false });
    }
  }
}
