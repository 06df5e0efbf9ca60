import { Command } from 'commander';
import type { CheckOutcome } from '../../tools/conformance/outcome.js';
import { escapeControls } from '../escape.js';
import { withInterrupts } from '../interrupts.js';
import { busOption, parseSeconds, setOption } from '../options.js';
import { printJson, printStatus } from '../printing.js';

interface Flags {
  set?: Record<string, string>;
  bus: string;
  timeout?: number;
  json?: boolean;
}

function printOutcome({ name, status, detail, remedy }: CheckOutcome): void {
  const text = `${name}: ${detail}${remedy ? `\n${remedy}` : ''}`;
  printStatus(status === 'failed' ? 'FAILED' : status, escapeControls(text));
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
  for (const warning of report.warnings) printStatus('warning', escapeControls(warning));
}

export function conformCommand(): Command {
  return new Command('conform')
    .summary('check an implementation against its metadata and the protocol')
    .description(
      "check an AIM's implementation against its metadata and the protocol. It exits with 1 if a check fails",
    )
    .argument('<implementation>', 'a folder, a descriptor, an installed AIM or an npm package')
    .addOption(setOption("set one of the AIM's parameters"))
    .addOption(busOption())
    .option(
      '--timeout <seconds>',
      'how long the AIM may take to get ready, and to handle each sample message (default: 20)',
      parseSeconds,
    )
    .option('--json', 'print the checks as one JSON document')
    .action(execute);
}
