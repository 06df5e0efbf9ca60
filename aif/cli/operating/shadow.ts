import { Command } from 'commander';
import type { ShadowReport } from '../../control/swap/shadow.js';
import { escapeControls } from '../escape.js';
import { numberBetween, parseSeconds, wholeNumberFrom } from '../options.js';
import { printJson } from '../printing.js';
import { formatTable } from '../table.js';
import { addReplacementOptions, readReplacement, type ReplacementFlags } from './replacement.js';
import { stopSession, waitForSession } from './target.js';

interface Flags extends ReplacementFlags {
  count?: number;
  seconds?: number;
  tolerance?: number;
  minAgreement?: number;
}

function formatDisagreement({
  port,
  path,
  after,
  expected,
  actual,
}: NonNullable<ShadowReport['firstDisagreement']>): string {
  const cause = after ? `, after #${after.sequence} from ${after.sender} on ${after.port}` : '';
  return `  First difference: ${port}${path}${cause}: live ${expected}, candidate ${actual}\n`;
}

function formatLatencies({ latencyMs }: ShadowReport): string {
  const rows = Object.entries(latencyMs).map(([side, { median, p99, max }]) => [
    `  ${side}`,
    ...[median, p99, max].map((durationMs) => durationMs.toFixed(3)),
  ]);
  return formatTable(['  ms a message', '>median', '>p99', '>max'], rows);
}

function formatShadow(report: ShadowReport): string {
  const { aim, implementation, inputs, skipped, outputs, agreed, agreement } = report;
  // The percentage is rounded down, so that 100% means all.
  const share = agreement === null ? '' : ` (${Math.floor(agreement * 1000) / 10}%)`;
  let text = `${implementation} beside ${aim}: ${inputs} inputs, and ${agreed} of ${outputs} outputs agree${share}.\n`;
  if (skipped > 0) text += `  It was too slow to be given ${skipped} more.\n`;
  if (report.firstDisagreement) text += formatDisagreement(report.firstDisagreement);
  if (inputs > 0) text += formatLatencies(report);
  if (report.error) text += `  The candidate failed: ${report.error}\n`;
  return text;
}

async function execute(first: string | undefined, second: string | undefined, flags: Flags): Promise<void> {
  const { run, replacement } = await readReplacement(first, second, flags);
  const { count = Infinity, tolerance, minAgreement } = flags;
  const stop = (): void => stopSession(session);
  const session = run.shadow({ ...replacement, tolerance }, (reports) => {
    if (reports.every(({ inputs, outputs }) => Math.max(inputs, outputs) >= count)) stop();
  });
  const started = await session;
  process.stderr.write('The shadow is running. Ctrl-C ends it, and prints the comparison.\n');
  if (flags.seconds) setTimeout(stop, flags.seconds * 1000);
  const shadows = await waitForSession(started);
  const fallsShort = ({ agreement }: ShadowReport): boolean =>
    minAgreement !== undefined && (agreement === null || agreement < minAgreement);
  if (shadows.some((report) => report.error !== undefined || fallsShort(report))) process.exitCode = 1;
  if (flags.json) printJson({ shadows });
  else process.stdout.write(escapeControls(shadows.map(formatShadow).join('\n')));
}

export function shadowCommand(): Command {
  return addReplacementOptions(new Command('shadow'))
    .summary("give a candidate a running AIM's inputs, and compare their outputs")
    .description(
      "run a candidate beside a running AIM, give it the same inputs, and compare their outputs and latencies until Ctrl-C. The candidate's outputs are discarded",
    )
    .option('-n, --count <messages>', 'end after this many messages', wholeNumberFrom(1))
    .option('--seconds <seconds>', 'end after this many seconds', parseSeconds)
    .option(
      '--tolerance <number>',
      'how far apart two numbers may be and still agree (default: 0)',
      numberBetween(0, Infinity, 'Give a number from 0.'),
    )
    .option(
      '--min-agreement <ratio>',
      'exit with 1 if the share of outputs that agree is below this, such as 0.99',
      numberBetween(0, 1, 'Give a number from 0 to 1.'),
    )
    .action(execute);
}
