import { Command } from 'commander';
import { portName, traceInfo, type TraceInfo } from '../../storage/trace/trace-info.js';
import { printJson } from '../printing.js';

function table(rows: string[][], textColumns: number): string[] {
  const widths = rows[0]!.map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]!.length), 0));
  return rows.map((row) =>
    row
      .map((cell, at) => (at < textColumns ? cell.padEnd(widths[at]!) : cell.padStart(widths[at]!)))
      .join('  ')
      .trimEnd(),
  );
}

function assignments(values: Record<string, unknown>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${String(value)}`)
    .join(' ');
}

function describe(info: TraceInfo): string[] {
  const facts = {
    Workflow: info.workflow ?? 'unknown',
    Clock: info.clock ?? 'unknown',
    Parameters: assignments(info.params),
    Swaps: assignments(info.origin?.swap ?? {}),
    Duration: `${(info.durationMs / 1000).toFixed(3)} s`,
    Messages: String(info.messages),
    Disturbed: info.disturbed.map(({ name, ...counts }) => `${name} (${assignments(counts)})`).join(', '),
    State: info.cutOff ? 'cut off; these figures are of its whole chunks' : 'complete',
  };
  const ports = info.ports.map((port) => [
    portName(port),
    port.type,
    String(port.count),
    String(port.bytes),
    port.ratePerSecond?.toFixed(1) ?? '-',
  ]);
  const lines = Object.entries(facts).filter(([, text]) => text !== '');
  return [...table(lines, 2), '', ...table([['PORT', 'TYPE', 'COUNT', 'BYTES', 'PER SECOND'], ...ports], 2)];
}

async function execute(trace: string, { json }: { json?: boolean }): Promise<void> {
  const info = await traceInfo(trace);
  if (json) printJson(info);
  else process.stdout.write(`${describe(info).join('\n')}\n`);
}

export function traceInfoCommand(): Command {
  return new Command('info')
    .description('say what a trace holds, and whether it is cut off')
    .argument('<trace>', 'a file that "aif run --record" wrote')
    .option('--json', 'print it as one JSON document')
    .action(execute);
}
