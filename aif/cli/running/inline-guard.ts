import type { RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { messageOf } from '../../platform/errors.js';
import { EXIT_INTERRUPTED } from '../interrupts.js';
import { printJson } from '../printing.js';

const EARLY_EXIT_MESSAGE = 'The process was made to exit before the run had ended.';

/** Redirects standard output to standard error. Returns a function that undoes this. */
function divertOutput(): () => void {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return () => (process.stdout.write = write);
}

/**
 * Waits for a run's result, and guards against inline AIMs. They share our process, so they can throw outside
 * any handler, call `process.exit`, or write to standard output. None of that may pass for success, or
 * corrupt the JSON document.
 */
export async function guardedResult(run: WorkflowRun, isJson = false): Promise<RunResult> {
  const restoreOutput = isJson ? divertOutput() : undefined;
  const onUncaught = (error: unknown): void => {
    const message = `An error was thrown outside any handler: ${messageOf(error)}. Add --stack to see where.`;
    void run.abort({ message, stack: (error as Error | undefined)?.stack });
  };
  const onExit = (status: number): void => {
    restoreOutput?.();
    if (isJson) printJson({ status: 'failed', error: EARLY_EXIT_MESSAGE });
    process.stderr.write(`${EARLY_EXIT_MESSAGE}\n`);
    if (status !== EXIT_INTERRUPTED) process.exitCode = 1;
  };
  process.on('uncaughtException', onUncaught).on('exit', onExit);
  const result = await run.result;
  process.off('uncaughtException', onUncaught).off('exit', onExit);
  restoreOutput?.();
  return result;
}
