import { Command } from 'commander';
import { portName, traceInfo, type TraceInfo } from '../../storage/trace/trace-info.js';
import { traceArgument } from '../options.js';
import { printJson } from '../printing.js';
import { alignColumns } from '../table.js';

/** In the table of ports, the columns from this one on hold numbers. */
const FIRST_NUMBER_COLUMN = 2;

function formatAssignments(values: Record<string, unknown>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${String(value)}`)
    .join(' ');
}

function formatInfo(info: TraceInfo): string[] {
  const summary = {
    Workflow: info.workflow ?? 'unknown',
    Clock: info.clock ?? 'unknown',
    Parameters: formatAssignments(info.params),
    Swaps: formatAssignments(info.origin?.swap ?? {}),
    Duration: `${(info.durationMs / 1000).toFixed(3)} s`,
    Messages: String(info.messages),
    Disturbed: info.disturbed
      .map(({ name, ...counts }) => `${name} (${formatAssignments(counts)})`)
      .join(', '),
    State: info.cutOff ? 'cut off; these figures are of its whole chunks' : 'complete',
  };
  const ports = info.ports.map((port) => [
    portName(port),
    port.type,
    String(port.count),
    String(port.bytes),
    port.ratePerSecond?.toFixed(1) ?? '-',
  ]);
  const summaryRows = Object.entries(summary).filter(([, text]) => text !== '');
  const portRows = [['PORT', 'TYPE', 'COUNT', 'BYTES', 'PER SECOND'], ...ports];
  return [
    ...alignColumns(summaryRows, () => false),
    '',
    ...alignColumns(portRows, (column) => column >= FIRST_NUMBER_COLUMN),
  ];
}

async function execute(trace: string, { json }: { json?: boolean }): Promise<void> {
  const info = await traceInfo(trace);
  if (json) printJson(info);
  else process.stdout.write(`${formatInfo(info).join('\n')}\n`);
}

export function traceInfoCommand(): Command {
  return new Command('info')
    .description("summarise a trace: its workflow, each port's messages, and whether it is cut off")
    .addArgument(traceArgument())
    .option('--json', 'print the summary as one JSON document')
    .action(execute);
}
