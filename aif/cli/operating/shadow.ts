import { Command, InvalidArgumentError } from 'commander';
import type { ShadowReport } from '../../control/swap/shadow.js';
import { printJson } from '../printing.js';
import { formatTable, plainText } from '../table.js';
import { readReplacement, type ReplacementFlags, withReplacement } from './replacement.js';
import { follow, seconds, wholeNumber } from './target.js';

interface Flags extends ReplacementFlags {
  count?: number;
  seconds?: number;
  tolerance?: number;
  minAgreement?: number;
}

function between(least: number, most: number): (text: string) => number {
  return (text) => {
    if (text.trim() !== '' && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a number from ${least}${most < Infinity ? ` to ${most}` : ''}.`);
  };
}

function formatShadow(report: ShadowReport): string {
  const {
    aim,
    implementation,
    inputs,
    skipped,
    outputs,
    agreed,
    agreement,
    firstDisagreement: first,
    error,
  } = report;
  // Rounded down, so that 100% means all.
  const share = agreement === null ? '' : ` (${Math.floor(agreement * 1000) / 10}%)`;
  const after =
    first?.after && `, after #${first.after.sequence} from ${first.after.sender} on ${first.after.port}`;
  const rows = Object.entries(report.latencyMs).map(([side, { median, p99, max }]) => {
    return [`  ${side}`, ...[median, p99, max].map((durationMs) => durationMs.toFixed(3))];
  });
  return [
    `${implementation} beside ${aim}: ${inputs} inputs, and ${agreed} of ${outputs} outputs agree${share}.\n`,
    skipped > 0 ? `  It was too slow to be given ${skipped} more.\n` : '',
    first
      ? `  First difference: ${first.port}${first.path}${after ?? ''}: live ${first.expected}, candidate ${first.actual}\n`
      : '',
    inputs > 0 ? formatTable(['  ms a message', '>median', '>p99', '>max'], rows) : '',
    error ? `  The candidate failed: ${error}\n` : '',
  ].join('');
}

async function execute(first: string | undefined, second: string | undefined, flags: Flags): Promise<void> {
  const { run, replacement } = await readReplacement(first, second, flags);
  const { count = Infinity, tolerance, minAgreement } = flags;
  const stop = (): void => void session.then((each) => each.stop()).catch(() => undefined);
  const session = run.shadow({ ...replacement, tolerance }, (reports) => {
    if (reports.every(({ inputs, outputs }) => Math.max(inputs, outputs) >= count)) stop();
  });
  const started = await session;
  process.stderr.write('The shadow is running. Ctrl-C ends it, and prints the comparison.\n');
  if (flags.seconds) setTimeout(stop, flags.seconds * 1000);
  const shadows = await follow(started);
  const fallsShort = ({ agreement }: ShadowReport): boolean =>
    minAgreement !== undefined && (agreement ?? -1) < minAgreement;
  if (shadows.some((report) => report.error !== undefined || fallsShort(report))) process.exitCode = 1;
  if (flags.json) printJson({ shadows });
  else process.stdout.write(plainText(shadows.map(formatShadow).join('\n')));
}

export function shadowCommand(): Command {
  return withReplacement(new Command('shadow'))
    .description("give a candidate a running AIM's inputs, discard its outputs, and compare the two")
    .option('-n, --count <messages>', 'end after so many', wholeNumber(1))
    .option('--seconds <seconds>', 'end after so long', seconds)
    .option('--tolerance <number>', 'how far apart two numbers may be, and still agree', between(0, Infinity))
    .option('--min-agreement <ratio>', 'exit with 1 if fewer outputs agree, as in 0.99', between(0, 1))
    .action(execute);
}
