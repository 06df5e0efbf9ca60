import { InvalidArgumentError } from 'commander';
import type { RemoteRun } from '../../control/management/remote-run.js';
import { matchRecords } from '../../control/management/run-records.js';
import type { Session } from '../../control/operations.js';
import { Controller } from '../../controller.js';
import { withInterrupts } from '../interrupts.js';

export const RUN_HELP = "a run's name or id; it may be left out when only one is running";

/** Sorts out `[run] [aim]`. A lone word is a run if there is such a run, and otherwise an AIM of the only one. */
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

/** Waits for a session to end. Ctrl-C, or a reader of our output that has gone, stops it. */
export function follow<Result>(session: Session<Result>): Promise<Result> {
  const stop = (): void => void session.stop().catch(() => undefined);
  process.stdout.once('error', stop);
  return withInterrupts(stop, () => session.ended);
}

export function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= 86_400) return Number(text);
  throw new InvalidArgumentError('Give a number of seconds, above 0 and at most 86400.');
}

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least}.`);
  };
}
