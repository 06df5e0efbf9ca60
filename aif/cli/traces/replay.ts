import { Command, InvalidArgumentError } from 'commander';
import { portName } from '../../storage/trace/trace-info.js';
import type { ReplayDifference } from '../../tools/replay/output-comparator.js';
import { type ReplayOptions, type ReplayResult, replayTrace } from '../../tools/replay/replay.js';
import { withInterrupts } from '../interrupts.js';
import { repeatable, setOption, swapOption } from '../options.js';
import { printJson, printLog } from '../printing.js';
import { plainText } from '../table.js';

type Flags = ReplayOptions & { json?: boolean };

const VERBS = { different: 'differs', missing: 'is missing', extra: 'is extra' };

function tolerance(text: string): number {
  if (text.trim() !== '' && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError('Give a number that is 0 or more, such as 1e-6.');
}

function describeDifference(difference: ReplayDifference): string[] {
  const { kind, key, sequence, timeMs, path, expected, actual } = difference;
  const port = `${portName(difference)}${key && `/${key}`}`;
  return [
    `Message ${sequence} of ${port}, at ${timeMs.toFixed(3)} ms, ${VERBS[kind]}${path && ` at ${path}`}`,
    `  recorded: ${expected}`,
    `  replayed: ${actual}`,
  ];
}

function describe({ status, aims, fed, agreed, difference, notes }: ReplayResult): string[] {
  const outcome = {
    agrees: 'no difference',
    differs: 'then one did not',
    failed: 'then the replay failed',
    stopped: 'then it was stopped',
  };
  return [
    `Replayed ${aims.join(', ')}: ${fed} ${fed === 1 ? 'message' : 'messages'} fed, ${agreed} agreed, ${outcome[status]}.`,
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
  else process.stdout.write(plainText(`${describe(result).join('\n')}\n`));
  if (result.error !== undefined) process.stderr.write(`${plainText(result.error)}\n`);
  if (result.status !== 'agrees') process.exitCode = 1;
}

export function replayCommand(): Command {
  return new Command('replay')
    .description('feed a trace to part of its workflow, and report the first message that differs')
    .argument('<trace>', 'a file that "aif run --record" wrote')
    .option(
      '--only <aim>',
      'an AIM or a composite to run (repeatable; default: the swapped ones, or all)',
      repeatable,
    )
    .addOption(swapOption())
    .addOption(setOption())
    .option('--workflow <file>', 'the workflow, in place of the one that the trace names')
    .option('--tolerance <x>', 'how far apart two numbers may be and still agree (default: 0)', tolerance)
    .option('--bus <bus>', 'auto, nats, inline, or the URL of a running NATS server', 'auto')
    .option('--json', 'print the result as one JSON document')
    .action(execute);
}
