import { spawn } from 'node:child_process';
import type { LogRecord } from '../../control/logs.js';
import type { RunRecord } from '../../control/management/run-records.js';
import type { AimReport } from '../../control/reports.js';
import type { Failure } from '../../execution/protocol.js';
import { InputError, RunError } from '../../platform/errors.js';
import { withInterrupts } from '../interrupts.js';
import { printDashboardLink, printJson, printLog } from '../printing.js';

const MARK = 'AIF_IS_DETACHED';

/** From the detached controller to the command that waits for it to start. */
type News =
  { log: LogRecord } | { failure: Failure } | { record: RunRecord; aims: AimReport[]; dashboardUrl?: string };

export type LineToParent = (news: News) => Promise<void>;

/** In the detached controller, how to tell the command that started it. Undefined in any other process. */
export function takeLineToParent(): LineToParent | undefined {
  if (!process.env[MARK]) return undefined;
  // An AIM may run the command itself.
  delete process.env[MARK];
  return (news) =>
    new Promise((resolve) => (process.connected ? process.send!(news, () => resolve()) : resolve()));
}

/** Runs this same command again in the background, and returns when its workflow runs. A failed start is ours. */
export async function detach(isJson = false): Promise<void> {
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    env: { ...process.env, [MARK]: '1' },
  });
  const starting = new Promise<Extract<News, { record: RunRecord }>>((resolve, reject) => {
    child.on('message', (news: News) => {
      if ('log' in news) printLog(news.log);
      else if ('record' in news) resolve(news);
      else reject(new (news.failure.isInputError ? InputError : RunError)(news.failure.message));
    });
    child
      .on('error', reject)
      .on('disconnect', () => reject(new RunError('the run ended before it had started.')));
  });
  const { record, aims, dashboardUrl } = await withInterrupts(
    () => child.kill('SIGTERM'),
    () => starting,
  );
  const { id, name, pid, metricsUrl } = record;
  if (isJson) return printJson({ status: 'running', id, name, pid, metricsUrl, dashboardUrl, aims });
  process.stderr.write(`${name} is running. See "aif ps", "aif logs ${name}" and "aif stop ${name}".\n`);
  printDashboardLink(dashboardUrl);
  process.stdout.write(`${id}\n`);
}
