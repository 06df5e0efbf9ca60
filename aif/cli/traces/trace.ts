import { Command } from 'commander';
import type { Presenters } from '../printing.js';
import { traceExportCommand, type TraceExporters } from './trace-export.js';
import { traceInfoCommand } from './trace-info.js';

export function traceCommand(presenters: Presenters, exporters: TraceExporters): Command {
  const trace = new Command('trace').description('inspect or export a recorded run').exitOverride();
  for (const command of [traceInfoCommand(), traceExportCommand(presenters, exporters)])
    trace.addCommand(command.copyInheritedSettings(trace));
  return trace;
}
