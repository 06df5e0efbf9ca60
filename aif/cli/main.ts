import type { Command } from 'commander';
import type { Instruments } from '../tools/dashboard/instrument.js';
import { completionCommand } from './completion.js';
import { conformCommand } from './conform.js';
import { deployCommand } from './deploy.js';
import { type Check, doctorCommand } from './doctor.js';
import { echoCommand } from './echo.js';
import { graphCommand } from './graph.js';
import { healthCommand } from './health.js';
import { installCommand } from './install.js';
import { lifecycleCommand } from './lifecycle.js';
import { logsCommand } from './logs.js';
import { newCommand } from './new.js';
import type { Presenters } from './printing.js';
import { runProgram } from './program.js';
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
import { workerCommand } from './worker.js';

/** What a product on top of the runtime adds to the command line. */
export interface Extension {
  commands: Command[];
  checks: Check[];
  presenters: Presenters;
  exporters: TraceExporters;
  instruments: Instruments;
}

export function main(
  argv: string[],
  { commands, checks, presenters, exporters, instruments }: Extension,
): Promise<never> {
  return runProgram(argv, [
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
    deployCommand(),
    workerCommand(),
    healthCommand(),
    ...commands,
    doctorCommand(checks),
    completionCommand(),
  ]);
}
