import { existsSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { InputError, suggest } from '../../aif/sdk/index.js';
import { modelVersions, openResource, printJson, RunError, withInterrupts } from '../../aif/sdk/tools.js';
import { DEFAULT_FALSE_ALARM_HOURS } from '../anticheat/training/threshold.js';
import type { Layout } from '../game/layout.generated.js';
import type { Games } from '../game/loader/open-game.js';
import { readGame } from '../game/loader/read-game.js';
import { type TrainOptions, type TrainResult, trainTwin } from '../lazy.js';
import type { Backend } from '../twin/layers/backend.js';
import { type ProgressBar, startProgressBar } from './progress.js';
import { describeTraining } from './train-summary.js';
import { wholeNumber } from './whole-number.js';

function describeBackend({ name, nativeProblem }: Backend): string {
  return `the ${name} backend${nativeProblem ? ` (tfjs-node cannot be used: ${nativeProblem})` : ''}`;
}

/** Trains with a progress bar. Ctrl-C ends it early, and the best weights so far are saved. */
export async function trainWithProgress(
  options: TrainOptions,
): Promise<TrainResult & { status: 'completed' | 'stopped' }> {
  const interruption = new AbortController();
  let bar: ProgressBar | undefined;
  const train = (): Promise<TrainResult> =>
    trainTwin({
      ...options,
      signal: interruption.signal,
      onWarning: (message) => process.stderr.write(`warning: ${message}\n`),
      onBackend(backend) {
        process.stderr.write(`Training on ${describeBackend(backend)}\n`);
        bar = startProgressBar();
      },
      onProgress: (share) => bar?.update(share),
    });
  process.stderr.write(`Reading ${options.source}\n`);
  try {
    const result = await withInterrupts(() => interruption.abort(), train);
    return { status: interruption.signal.aborted ? 'stopped' : 'completed', ...result };
  } catch (error) {
    if (!interruption.signal.aborted || error !== interruption.signal.reason) throw error;
    throw new RunError(`stopped while reading ${options.source}. No model was saved.`, { cause: error });
  } finally {
    bar?.stop();
  }
}

function parseMinutes(text: string): number {
  if (Number(text) > 0 && Number(text) <= 10_000) return Number(text);
  throw new InvalidArgumentError('Give a number of minutes, above 0 and at most 10000.');
}

async function gameLayoutOf(game: string, games: Games): Promise<Layout> {
  if (Object.hasOwn(games, game)) return games[game]!.layout;
  if (existsSync(game)) return (await readGame(await openResource(game))).layout;
  throw new InputError(
    `--game: "${game}": no such file or folder. Nor is it a built-in name. ${suggest(game, Object.keys(games))}`,
  );
}

type TrainFlags = Omit<TrainOptions, 'source'> & { game?: string; json?: boolean };

export function trainCommand(games: Games): Command {
  return new Command('train')
    .description("train the twin's four models, and its cheat detector, on recorded play")
    .argument(
      '<source>',
      'a recording (a folder of CSV, JSON Lines or Parquet files), or a trace from "aif run spg-online --record FILE"',
    )
    .requiredOption('--model <dir>', 'the model folder, which gets a new version')
    .option(
      '--from <model>',
      'go on from this model of the same game, to catch up with a patch from a few minutes of new play',
    )
    .option(
      '--minutes <n>',
      'the time to take. Reading the source and setting up count towards it, and are never cut short (default: 2, or what --samples need)',
      parseMinutes,
    )
    .option(
      '--samples <n>',
      'stop after this many samples, rounded up to batches of 256. The number that a training reports gives its model again',
      wholeNumber(1, 1e10),
    )
    .option(
      '--seed <n>',
      'decides the split, the first weights and the batches',
      wholeNumber(0, 2 ** 32 - 1),
      1,
    )
    .option('--game <game>', 'refuse a source that is not of this game, given by name or path')
    .addOption(
      new Option(
        '--backend <name>',
        'what trains. auto takes tfjs-node if it loads and works, and otherwise wasm. A model from either runs on both',
      )
        .choices(['auto', 'tfjs-node', 'wasm'])
        .default('auto'),
    )
    .option(
      '--false-alarm-hours <n>',
      `the cheat detector's budget: one false flag in so many player-hours (default: ${DEFAULT_FALSE_ALARM_HOURS}, or that of --from)`,
      wholeNumber(1, 1_000_000),
    )
    .option(
      '--verdicts <file>',
      "a CSV file of match, player and verdict. Moderators' verdicts in it label the source's players",
    )
    .option('--no-detector', 'leave the cheat detector out, and give the twin its time')
    .option('--json', 'print the result as one JSON document')
    .action(async (source: string, { game, json, ...options }: TrainFlags) => {
      // A --model path that holds something other than a model is refused before the slow reading of the source.
      await modelVersions(options.model);
      const gameLayout = game === undefined ? undefined : await gameLayoutOf(game, games);
      const result = await trainWithProgress({ source, gameLayout, ...options });
      if (!result.isRepeatable && result.status === 'completed')
        process.stderr.write(
          'note: time ran out for the cheat detector, so --samples will give another one. The twin will be the same.\n',
        );
      if (json) printJson(result);
      else process.stdout.write(describeTraining(result));
    });
}
