import type { Command } from 'commander';
import type { Instruments } from '../tools/dashboard/instrument.js';
import type { MessageMigrations } from '../tools/replay/trace-player.js';
import { conformCommand } from './authoring/conform.js';
import { graphCommand } from './authoring/graph.js';
import { installCommand } from './authoring/install.js';
import { newCommand } from './authoring/new.js';
import { uninstallCommand } from './authoring/uninstall.js';
import { validateCommand } from './authoring/validate.js';
import { completionCommand } from './completion/completion.js';
import { type Check, doctorCommand } from './doctor.js';
import { echoCommand } from './operating/echo.js';
import { lifecycleCommand } from './operating/lifecycle.js';
import { logsCommand } from './operating/logs.js';
import { psCommand } from './operating/ps.js';
import { sendCommand } from './operating/send.js';
import { shadowCommand } from './operating/shadow.js';
import { swapCommand } from './operating/swap.js';
import { topCommand } from './operating/top.js';
import type { Presenters } from './printing.js';
import { deployCommand } from './running/deploy.js';
import { healthCommand } from './running/health.js';
import { runCommand } from './running/run.js';
import { workerCommand } from './running/worker.js';
import { replayCommand } from './traces/replay.js';
import type { TraceExporters } from './traces/trace-export.js';
import { traceCommand } from './traces/trace.js';

/** What a product on top of the runtime adds to the command line. */
export interface Extension {
  commands: Command[];
  checks: Check[];
  presenters: Presenters;
  exporters: TraceExporters;
  migrations: MessageMigrations;
  instruments: Instruments;
}

/** The runtime's commands and the extension's, in the order in which `--help` lists them. */
export function createCommands({
  commands,
  checks,
  presenters,
  exporters,
  migrations,
  instruments,
}: Extension): Command[] {
  return [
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
    replayCommand(migrations),
    traceCommand(presenters, exporters),
    conformCommand(),
    deployCommand(),
    workerCommand(),
    healthCommand(),
    ...commands,
    doctorCommand(checks),
    completionCommand(),
  ];
}
