import { join, relative } from 'node:path';
import { Command, Option } from 'commander';
import { InputError } from '../../aif/sdk/index.js';
import { aifHome, printJson, RunError, type RunWorkflow } from '../../aif/sdk/tools.js';
import { METHODS } from '../evaluation/scoring/gaps.js';
import type { MatchSummary } from '../evaluation/scoring/summary.js';
import { formatRatio } from '../wording.js';
import { placementFor } from './placement.js';
import { trainWithProgress } from './train.js';

const PLAYERS = 24;
const NETWORK = 'poor';
const RECORDED_TICKS = 5000;
const TRAINING_MINUTES = 1;
const PLAYED_TICKS = 1500;

const LABELS: Record<(typeof METHODS)[number], string> = {
  twin: 'learned twin',
  repeatLast: 'repeat last input',
  deadReckoning: 'dead reckoning',
  hold: 'hold still',
};

function headline(errors: MatchSummary['meanError']): string {
  const best = METHODS.filter((method) => method !== 'twin').reduce((a, b) =>
    errors[b] < errors[a] ? b : a,
  );
  if (errors.twin === null || !errors[best]) return '';
  return `The twin has ${formatRatio(errors.twin / errors[best])} of the error of the best classic method (${LABELS[best]}).\n`;
}

function formatSummary({ inputs, meanError, ticks, lateTicks }: MatchSummary): string {
  const rows = METHODS.map(
    (method) => `  ${LABELS[method].padEnd(19)}${(meanError[method]?.toFixed(2) ?? 'failed').padStart(6)}\n`,
  );
  return (
    `\n${inputs.missing} of ${inputs.expected} inputs were missing at their deadline. ${lateTicks} of ${ticks} ticks were late.\n` +
    `Mean position error while input was missing (bots; a player is 28 units wide):\n${rows.join('')}` +
    headline(meanError)
  );
}

interface Flags {
  bus: string;
  clock: string;
  json?: boolean;
}

async function demo(run: RunWorkflow, { bus, clock, json }: Flags): Promise<void> {
  const demoPath = (name: string): string => relative('.', join(aifHome(), 'demo', name));
  const trace = demoPath('bots.mcap');
  const model = demoPath('model');
  const printStatus = (text: string): void => void process.stderr.write(`${text}\n`);
  const play = async (
    set: Record<string, string | number>,
    options: { bus: string; record?: string; place?: Record<string, string> },
  ): Promise<MatchSummary | undefined> => {
    const { status, error, outputs } = await run('spg-online', {
      set: { players: PLAYERS, network: NETWORK, ...set },
      ...options,
    });
    if (error) throw new (error.isInputError ? InputError : RunError)(error.message);
    return status === 'completed' ? (outputs['Summary'] as MatchSummary) : undefined;
  };
  // It gives undefined if Ctrl-C stops any of the three steps.
  const runSteps = async (): Promise<MatchSummary | undefined> => {
    printStatus(`1/3 Recording ${PLAYERS} bots to ${trace}`);
    const recorded = await play(
      { clock: 'stepped', ticks: RECORDED_TICKS, seed: 1 },
      { bus: 'inline', record: trace },
    );
    if (!recorded) return undefined;
    printStatus(`2/3 Training the twin into ${model}`);
    const trained = await trainWithProgress({
      source: trace,
      model,
      minutes: TRAINING_MINUTES,
      detector: false,
    });
    if (trained.status === 'stopped') return undefined;
    printStatus(`3/3 Playing a new match of ${PLAYED_TICKS / 60} s, with 200 ms of delay and 10% loss`);
    return play({ ticks: PLAYED_TICKS, seed: 2, model, clock }, { bus, place: placementFor(PLAYERS) });
  };
  const summary = await runSteps();
  if (json) printJson({ status: summary ? 'completed' : 'stopped', summary });
  else if (summary) process.stdout.write(formatSummary(summary));
}

/** `run` comes from the entry point, since SPG itself uses only the runtime's SDK. */
export function demoCommand(run: RunWorkflow): Command {
  return new Command('demo')
    .description(
      'record bots, train the twin, and play a match over a bad link (about two minutes); the trace and the model are left under AIF_HOME/demo',
    )
    .option('--bus <bus>', 'for the match: auto, nats, inline, or the URL of a running NATS server', 'auto')
    .addOption(
      new Option('--clock <clock>', 'for the match; on a slow machine, a realtime twin comes too late')
        .choices(['stepped', 'realtime'])
        .default('stepped'),
    )
    .option('--json', "print the match's summary as one JSON document")
    .action((flags: Flags) => demo(run, flags));
}
