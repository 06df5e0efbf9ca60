import type { ChildProcess } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { constants, setPriority } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { codeOf } from '../../platform/errors.js';

const NICENESS = constants.priority.PRIORITY_BELOW_NORMAL;
/** Linux lets an ordinary user change one session's priority in this time. */
const RETRY_MS = 110;

/** Makes a process give way to others. It is a hint, so a system that refuses is left as it is. */
export async function lowerPriority(child: ChildProcess): Promise<void> {
  while (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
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
