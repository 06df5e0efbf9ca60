import { Command } from 'commander';
import { portName } from '../../storage/trace/trace-info.js';
import type { ReplayDifference } from '../../tools/replay/output-comparator.js';
import { type ReplayOptions, type ReplayResult, replayTrace } from '../../tools/replay/replay.js';
import { escapeControls } from '../escape.js';
import { withInterrupts } from '../interrupts.js';
import { busOption, collectValue, numberBetween, setOption, swapOption, traceArgument } from '../options.js';
import { pluralize, printJson, printLog } from '../printing.js';

type Flags = ReplayOptions & { json?: boolean };

const VERBS = { different: 'differs', missing: 'is missing', extra: 'is extra' };

function describeDifference(difference: ReplayDifference): string[] {
  const { kind, key, sequence, timeMs, path, expected, actual } = difference;
  const port = `${portName(difference)}${key && `/${key}`}`;
  return [
    `Message ${sequence} of ${port}, at ${timeMs.toFixed(3)} ms, ${VERBS[kind]}${path && ` at ${path}`}`,
    `  recorded: ${expected}`,
    `  replayed: ${actual}`,
  ];
}

function describeResult({ status, aims, fed, agreed, difference, notes }: ReplayResult): string[] {
  const outcome = {
    agrees: 'no difference',
    differs: 'then one did not',
    failed: 'then the replay failed',
    stopped: 'then it was stopped',
  };
  return [
    `Replayed ${aims.join(', ')}: ${pluralize(fed, 'message')} fed, ${agreed} agreed, ${outcome[status]}.`,
    ...(difference ? describeDifference(difference) : []),
    ...notes.map((note) => `note: ${note}`),
  ];
}

async function execute(trace: string, flags: Flags): Promise<void> {
  const interrupt = new AbortController();
  const result = await withInterrupts(
    () => interrupt.abort(),
    () => replayTrace(trace, { ...flags, onLog: printLog, signal: interrupt.signal }),
  );
  if (flags.json) printJson(result);
  else process.stdout.write(escapeControls(`${describeResult(result).join('\n')}\n`));
  if (result.error !== undefined) process.stderr.write(`${escapeControls(result.error)}\n`);
  if (result.status !== 'agrees') process.exitCode = 1;
}

export function replayCommand(migrations: ReplayOptions['migrations']): Command {
  return new Command('replay')
    .summary('feed a trace to part of its workflow, and report the first message that differs')
    .description(
      'feed the recorded messages to some AIMs of the workflow, compare what they send with the trace, and report the first message that differs. It exits with 1 unless all agree',
    )
    .addArgument(traceArgument())
    .option(
      '--only <aim>',
      'an AIM or a composite to run (repeatable; default: the swapped ones, or else all)',
      collectValue,
    )
    .addOption(swapOption())
    .addOption(setOption())
    .option(
      '--workflow <file>',
      'the workflow to use in place of the one that the trace names; it is needed if that has moved, and for a trace of the first release, which names none',
    )
    .option(
      '--tolerance <x>',
      'how far apart two numbers may be and still agree (default: 0)',
      numberBetween(0, Infinity, 'Give a number that is 0 or more, such as 1e-6.'),
    )
    .addOption(busOption())
    .option('--json', 'print the result as one JSON document')
    .action((trace: string, flags: Flags) => execute(trace, { ...flags, migrations }));
}
