import { Console } from 'node:console';
import { Command, CommanderError } from 'commander';
import type { Instruments } from '../dashboard/instrument.js';
import { isInputError, messageOf } from '../errors.js';
import { readPackageJson } from '../paths.js';
import { completionCommand } from './completion.js';
import { conformCommand } from './conform.js';
import { type Check, doctorCommand } from './doctor.js';
import { echoCommand } from './echo.js';
import { graphCommand } from './graph.js';
import { installCommand } from './install.js';
import { lifecycleCommand } from './lifecycle.js';
import { logsCommand } from './logs.js';
import { newCommand } from './new.js';
import { type Presenters, printJson } from './printing.js';
import { psCommand } from './ps.js';
import { replayCommand } from './replay.js';
import { runCommand } from './run.js';
import { sendCommand } from './send.js';
import { shadowCommand } from './shadow.js';
import { swapCommand } from './swap.js';
import { topCommand } from './top.js';
import type { TraceExporters } from './trace-export.js';
import { traceCommand } from './trace.js';
import { uninstallCommand } from './uninstall.js';
import { validateCommand } from './validate.js';

/** What a product on top of the runtime adds to the command line. */
export interface Extension {
  commands: Command[];
  checks: Check[];
  presenters: Presenters;
  exporters: TraceExporters;
  instruments: Instruments;
}

function createProgram({ commands, checks, presenters, exporters, instruments }: Extension): Command {
  const program = new Command('aif')
    .description('Runs MPAI-AIF workflows.')
    .version((readPackageJson('package.json') as { version: string }).version)
    .option('--stack', 'show stack traces with errors')
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  for (const command of [
    runCommand(presenters, instruments),
    psCommand(),
    logsCommand(),
    topCommand(),
    echoCommand(presenters),
    sendCommand(),
    ...(['pause', 'resume', 'stop'] as const).map((verb) => lifecycleCommand(verb, presenters)),
    swapCommand(),
    shadowCommand(),
    validateCommand(),
    graphCommand(),
    newCommand(),
    installCommand(),
    uninstallCommand(),
    replayCommand(),
    traceCommand(presenters, exporters),
    conformCommand(),
    ...commands,
    doctorCommand(checks),
    completionCommand(),
  ]) {
    program.addCommand(command.copyInheritedSettings(program));
  }
  return program;
}

function reportError(error: unknown, argv: string[]): void {
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) return;
  process.exitCode = isUsage || isInputError(error) ? 2 : 1;
  if (argv.includes('--json')) printJson({ status: 'failed', error: messageOf(error) });
  // Commander has printed its own.
  if (!isUsage)
    process.stderr.write(`${argv.includes('--stack') ? (error as Error).stack : messageOf(error)}\n`);
}

/** Runs the command line and exits: only here are signals and the exit status handled. */
export async function main(argv: string[], extension: Extension): Promise<never> {
  // Standard output holds results alone, whatever a library or an inline AIM prints.
  globalThis.console = new Console(process.stderr);
  process.stdout.on('error', () => undefined);
  process.on('uncaughtException', (error) => {
    // A run under way has a listener of its own, and ends in order.
    if (process.listenerCount('uncaughtException') > 1) return;
    reportError(error, argv);
    process.exit();
  });
  await createProgram(extension)
    .parseAsync(argv)
    .catch((error: unknown) => reportError(error, argv));
  // An inline AIM may have left a socket or a timer behind, so we do not wait for the event loop to empty.
  for (const stream of [process.stdout, process.stderr])
    await new Promise((resolve) => stream.write('', resolve));
  process.exit();
}
