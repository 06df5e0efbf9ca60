import { Command } from 'commander';
import type { CheckOutcome } from '../../tools/conformance/outcome.js';
import { withInterrupts } from '../interrupts.js';
import { seconds } from '../operating/target.js';
import { setOption } from '../options.js';
import { printJson } from '../printing.js';
import { plainText } from '../table.js';

interface Flags {
  set?: Record<string, string>;
  bus: string;
  timeout?: number;
  json?: boolean;
}

const STATUS_WIDTH = 9;

function printLine(status: string, text: string): void {
  process.stdout.write(
    `${status.padEnd(STATUS_WIDTH)}${plainText(text).replaceAll('\n', `\n${' '.repeat(STATUS_WIDTH)}`)}\n`,
  );
}

function printOutcome({ name, status, detail, remedy }: CheckOutcome): void {
  printLine(status === 'failed' ? 'FAILED' : status, `${name}: ${detail}${remedy ? `\n${remedy}` : ''}`);
}

async function execute(implementation: string, { set, bus, timeout, json }: Flags): Promise<void> {
  const { conform } = await import('../../tools/conformance/conform.js');
  const interrupt = new AbortController();
  const options = { set, bus, timeoutMs: timeout && timeout * 1000, signal: interrupt.signal };
  const report = await withInterrupts(
    () => interrupt.abort(),
    () => conform(implementation, { ...options, onCheck: json ? undefined : printOutcome }),
  );
  if (!report.ok) process.exitCode = 1;
  if (json) return printJson(report);
  for (const warning of report.warnings) printLine('warning', warning);
}

export function conformCommand(): Command {
  return new Command('conform')
    .description('check an implementation against its metadata and the protocol')
    .argument('<implementation>', 'a folder, a descriptor, an installed AIM or a package')
    .addOption(setOption())
    .option('--bus <bus>', 'auto, nats, inline, or the URL of a running NATS server', 'auto')
    .option(
      '--timeout <seconds>',
      'how long it may take to get ready, or over a sample (default: 20)',
      seconds,
    )
    .option('--json', 'print the checks as one JSON document')
    .action(execute);
}
