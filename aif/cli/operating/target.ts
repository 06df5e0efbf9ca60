// Finds the run, and the AIM in it, that an operating command is aimed at.
import type { RemoteRun } from '../../control/management/remote-run.js';
import { matchRecords } from '../../control/management/run-records.js';
import type { Session } from '../../control/operations.js';
import { Controller } from '../../controller.js';
import { withInterrupts } from '../interrupts.js';

export const RUN_HELP = "a run's name or id, which may be left out when only one is running";

/**
 * Interprets the arguments `[run] [aim]`. A single word names a run if there is such a run, and otherwise an
 * AIM of the only live run.
 */
export async function splitTarget(first?: string, second?: string): Promise<{ run?: string; aim?: string }> {
  if (first === undefined || second !== undefined) return { run: first, aim: second };
  const records = await new Controller().list();
  const isAim =
    matchRecords(records, first).length === 0 && records.filter(({ isLive }) => isLive).length === 1;
  return isAim ? { aim: first } : { run: first };
}

export function attach(run?: string): Promise<RemoteRun> {
  return new Controller().attach(run);
}

/** Waits for a session to end. Ctrl-C stops it, and so does the closing of the pipe that we write to. */
export function waitForSession<Result>(session: Session<Result>): Promise<Result> {
  const stop = (): void => void session.stop().catch(() => undefined);
  process.stdout.once('error', stop);
  return withInterrupts(stop, () => session.ended);
}

/** Stops a session that may still be starting. Any error is reported to whoever waits for the session. */
export function stopSession(starting: Promise<Session<unknown>>): void {
  void starting.then((session) => session.stop()).catch(() => undefined);
}
