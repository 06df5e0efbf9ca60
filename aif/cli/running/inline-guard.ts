import type { RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { messageOf } from '../../platform/errors.js';
import { EXIT_INTERRUPTED } from '../interrupts.js';
import { printJson } from '../printing.js';

const MADE_TO_EXIT = 'The process was made to exit before the run had ended.';

/** Sends what is written to standard output to standard error, until the function that it returns is called. */
function divertOutput(): () => void {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return () => (process.stdout.write = write);
}

/**
 * AIMs that share our process can throw outside any handler, call `process.exit`, or write to standard output.
 * None of that may pass for success, or spoil the JSON document.
 */
export async function guardedResult(run: WorkflowRun, isJson = false): Promise<RunResult> {
  const restoreOutput = isJson ? divertOutput() : undefined;
  const onStray = (error: unknown): void => {
    const message = `An error was thrown outside any handler: ${messageOf(error)}. Add --stack to see where.`;
    void run.abort({ message, stack: (error as Error | undefined)?.stack });
  };
  const onExit = (status: number): void => {
    restoreOutput?.();
    if (isJson) printJson({ status: 'failed', error: MADE_TO_EXIT });
    process.stderr.write(`${MADE_TO_EXIT}\n`);
    if (status !== EXIT_INTERRUPTED) process.exitCode = 1;
  };
  process.on('uncaughtException', onStray).on('exit', onExit);
  const result = await run.result;
  process.off('uncaughtException', onStray).off('exit', onExit);
  restoreOutput?.();
  return result;
}
