import { once } from 'node:events';
import { Command, InvalidArgumentError, Option } from 'commander';
import type { OutputHandler } from '../control/boundary.js';
import { LOG_LEVELS, type LogLevel } from '../control/logs.js';
import { type RunOptions, type RunResult, WorkflowRun } from '../control/workflow-run.js';
import { type InputError, messageOf } from '../errors.js';
import { assignment, setOption, swapOption } from './assignments.js';
import { feedInput } from './feed-input.js';
import { withInterrupts } from './interrupts.js';
import { present, type Presenters, printJson, printLog, toJson } from './printing.js';

interface Flags {
  set?: Record<string, string>;
  swap?: Record<string, string>;
  place?: Record<string, string>;
  bus: string;
  record?: string;
  logLevel: LogLevel;
  startTimeout?: number;
  json?: boolean;
  stack?: boolean;
}

function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= 86_400) return Number(text);
  throw new InvalidArgumentError('Give a number of seconds, above 0 and at most 86400.');
}

function printer(presenters: Presenters, isLabelled: () => boolean): OutputHandler {
  return async (port, message, { key }) => {
    const shown = present(presenters, port, message);
    const text = typeof shown === 'string' ? shown : toJson(shown, process.stdout.isTTY ? 2 : undefined);
    const label = isLabelled() || key !== '' ? `${port.name}${key && `/${key}`}: ` : '';
    if (!process.stdout.write(`${label}${text}\n`) && !process.stdout.destroyed) {
      await once(process.stdout, 'drain').catch(() => undefined);
    }
  };
}

/** AIMs that share our process can throw outside any handler, or call `process.exit`. Neither may pass for success. */
async function resultOf(run: WorkflowRun): Promise<RunResult> {
  const onStray = (error: unknown): void => {
    const message = `An error was thrown outside any handler: ${messageOf(error)}. Add --stack to see where.`;
    void run.abort({ message, stack: (error as Error | undefined)?.stack });
  };
  const onExit = (): void => {
    process.stderr.write('The process was made to exit before the run had ended.\n');
    process.exitCode ||= 1;
  };
  process.on('uncaughtException', onStray).on('exit', onExit);
  const result = await run.result;
  process.off('uncaughtException', onStray).off('exit', onExit);
  return result;
}

async function runAndFeed(run: WorkflowRun): Promise<RunResult> {
  const ending = resultOf(run);
  let badLine: InputError | undefined;
  if ((await run.start()) && run.graph.inputs.length > 0) {
    if (process.stdin.isTTY) process.stderr.write('Type one message a line. Ctrl-D ends the input.\n');
    void feedInput(run, process.stdin).then((error) => (badLine = error));
  }
  const result = await ending;
  if (!badLine || result.error) return result;
  return { ...result, status: 'failed', error: { message: badLine.message, isInputError: true } };
}

export type RunWorkflow = (workflow: string, options: RunOptions) => Promise<RunResult>;

/** Runs a workflow for another command, with its logs on standard error, until it ends or Ctrl-C. */
export const runInForeground: RunWorkflow = (workflow, options) => {
  const run = new WorkflowRun(workflow, { onLog: printLog, ...options });
  return withInterrupts(
    () => void run.stop(),
    () => runAndFeed(run),
  );
};

async function execute(workflow: string, flags: Flags, presenters: Presenters): Promise<void> {
  const run: WorkflowRun = new WorkflowRun(workflow, {
    ...flags,
    timeouts: flags.startTimeout === undefined ? {} : { startMs: flags.startTimeout * 1000 },
    onLog: printLog,
    onOutput: flags.json ? undefined : printer(presenters, () => run.graph.outputs.length > 1),
  });
  const stop = (): void => void run.stop();
  // As in `aif run ... | head`: nobody is reading any more.
  process.stdout.on('error', stop);
  const { error, ...result } = await withInterrupts(stop, () => runAndFeed(run));
  if (flags.json) {
    const ports = run.graph.outputs.filter(({ name }) => Object.hasOwn(result.outputs, name));
    const outputs = ports.map(
      (port) => [port.name, present(presenters, port, result.outputs[port.name])] as const,
    );
    printJson({ ...result, outputs: Object.fromEntries(outputs), error: error?.message });
  }
  if (!error) return;
  process.stderr.write(`${error.message}\n${flags.stack && error.stack ? `${error.stack}\n` : ''}`);
  process.exitCode = error.isInputError ? 2 : 1;
}

export function runCommand(presenters: Presenters): Command {
  const levels = [...Object.keys(LOG_LEVELS), 'silent'];
  return new Command('run')
    .description('run a workflow to its end, or until Ctrl-C')
    .argument('<workflow>', 'a descriptor, or the name of a built-in workflow')
    .addOption(setOption())
    .addOption(swapOption())
    .option('--bus <bus>', 'auto, nats, inline, or the URL of a running NATS server', 'auto')
    .option(
      '--place <aim=worker>',
      'put an AIM, a composite or * in a shared worker (repeatable)',
      assignment,
    )
    .option('--record <file>', 'write every message to an MCAP trace')
    .addOption(new Option('--log-level <level>', 'the least that AIMs log').choices(levels).default('info'))
    .option('--start-timeout <seconds>', 'how long an AIM may take to get ready (default: 120)', seconds)
    .option('--json', 'print the result as one JSON document')
    .action((workflow: string, _flags, command: Command) =>
      execute(workflow, command.optsWithGlobals(), presenters),
    );
}
