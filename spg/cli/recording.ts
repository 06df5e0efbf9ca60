import { dirname } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { formatTable, printable, printJson } from '../../aif/sdk/tools.js';
import { type CheatOptions, cheatRecording } from '../anticheat/simulated-cheats/cheat-recording.js';
import { RECORDED_CHEATS } from '../anticheat/simulated-cheats/recorded.js';
import type { Mapping } from '../game/layout.generated.js';
import { draftLayout, type LayoutDraft } from '../recordings/draft/draft-layout.js';
import type { ColumnGuess } from '../recordings/draft/guess-rule.js';
import { type ColumnInfo, type RecordingInfo, recordingInfo } from '../recordings/info.js';
import type { ReadOptions } from '../recordings/open-recording.js';
import { MAX_DISTINCT } from '../recordings/statistics.js';
import { startProgressBar } from './progress.js';
import { shellWord } from './shell-word.js';
import { wholeNumber } from './whole-number.js';

/** Reads with a progress bar on a terminal, and then prints the warnings. */
async function readWithProgress<T>(
  work: (options: ReadOptions) => Promise<T>,
): Promise<T & { warnings: string[] }> {
  const warnings: string[] = [];
  const bar = process.stderr.isTTY ? startProgressBar() : undefined;
  try {
    const result = await work({
      onProgress: (share) => bar?.update(share),
      onWarning: (message) => warnings.push(message),
    });
    return { ...result, warnings };
  } finally {
    bar?.stop();
    for (const message of warnings) process.stderr.write(`warning: ${printable(message)}\n`);
  }
}

function describeGuess({ input, state }: ColumnGuess): string {
  if (input)
    return input.kind === 'digital' ? 'digital input' : `analogue input, ${input.min} to ${input.max}`;
  if (!state) return 'left out';
  if (state.kind === 'position') return 'position';
  const period = state.period === undefined ? '' : ` of period ${Number(state.period.toFixed(3))}`;
  return `${state.kind}${period}, ${state.engine ?? 'context'}`;
}

/** Lists each question once, after the names of the columns that it is about. */
function questionsAbout(guesses: ColumnGuess[]): string[] {
  return [...new Set(guesses.flatMap(({ check }) => check ?? []))].map((question) => {
    const columns = guesses.filter(({ check }) => check === question).map(({ column }) => column);
    return `${columns.join(', ')}: ${question}`;
  });
}

function describePathSource({ path }: Mapping): string {
  return `each file's path, as ${path ?? '{match}'}`;
}

function describeMatchSource(mapping: Mapping): string {
  const { match, round } = mapping;
  const source = match ? `"${match}"` : `"match", or else ${describePathSource(mapping)}`;
  return round ? `${source}, divided by "${round}"` : source;
}

function describePlayerSource(mapping: Mapping): string {
  const { player, path, wide } = mapping;
  if (wide) return `columns of their own, named ${wide.join(' or ')}`;
  if (path && !player) return describePathSource(mapping);
  return `"${[player ?? 'player'].flat().join('" and "')}"`;
}

/** Says where each row's match, player and tick come from. */
function describeKeys(mapping: Mapping, tickRate: number): string {
  const { tick, time, timeUnit } = mapping;
  const tickSource = time ? `from "${time}" in ${timeUnit}` : `"${tick ?? 'tick'}"`;
  const sources = {
    Match: describeMatchSource(mapping),
    Player: describePlayerSource(mapping),
    Ticks: `${tickSource}, ${tickRate} a second`,
  };
  return Object.entries(sources)
    .map(([key, source]) => `${key.padEnd(8)}${printable(source)}\n`)
    .join('');
}

function describeDraft({ file, layout, mapping, guesses, checks }: LayoutDraft): string {
  const rows = guesses.map((guess) => [guess.column, describeGuess(guess), guess.reason]);
  if (layout.label) rows.push([layout.label, 'label', 'named like a label; never a feature']);
  if (layout.corrected)
    rows.push([layout.corrected, 'corrected', "marks the server's own corrections; never a feature"]);
  const questions = [...checks, ...questionsAbout(guesses)];
  const folder = shellWord(dirname(file));
  return [
    describeKeys(mapping, layout.tickRate),
    formatTable(['COLUMN', 'GUESS', 'WHY'], rows),
    ...(questions.length > 0
      ? [`To check:\n${questions.map((text) => `  ${printable(text)}\n`).join('')}`]
      : []),
    `Wrote ${file}. Next: aif train ${folder} --model model\n`,
  ].join('\n');
}

function describeValues({ min, max, values }: ColumnInfo): string {
  if (values !== undefined) return `${values}${values === MAX_DISTINCT ? ' or more' : ''} different`;
  return min === undefined ? '' : `${Number(min.toPrecision(12))} to ${Number(max!.toPrecision(12))}`;
}

function describeInfo(info: RecordingInfo): string {
  const totals = [
    ['Matches', info.matches],
    ['Players', info.players],
    ['Rows', `${info.rows}, one for every ${Number(info.ticksBetweenRows.toFixed(1))} ticks`],
    ['Play', `${info.playerMinutes.toFixed(1)} player-minutes at ${info.tickRate} ticks a second`],
    ...(info.labelled === undefined ? [] : [['Labelled', `${info.labelled} (a player counts once a match)`]]),
    ...(info.correctedRows === undefined ? [] : [['Corrected', `${info.correctedRows} rows`]]),
  ];
  const columns = info.columns.map((column) => [
    column.name,
    column.kind,
    column.predictedBy?.toUpperCase() ?? '-',
    column.emptyCells,
    describeValues(column),
  ]);
  const lines = totals.map(([name, value]) => `${String(name).padEnd(10)}${value}\n`);
  return `${lines.join('')}\n${formatTable(['COLUMN', 'KIND', 'PREDICTED BY', '>EMPTY', 'VALUES'], columns)}`;
}

function parseTickRate(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give the number of ticks in a second, such as 60.');
}

function parseShare(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError('Give a share above 0 and at most 1.');
}

function parseStrength(text: string): number {
  if (text.trim() !== '' && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give a number, such as 1.25.');
}

type CheatFlags = Pick<CheatOptions, 'cheat' | 'strength' | 'column' | 'share' | 'seed'> & { json?: boolean };

export function recordingCommand(): Command {
  const recording = new Command('recording')
    .description('describe, check and falsify play that a game has logged')
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  recording
    .command('init')
    .description('draft recording.json from the names and values of the columns')
    .argument(
      '<folder>',
      'a folder of CSV, JSON Lines or Parquet files; given one file, it drafts from that file for its whole folder',
    )
    .option(
      '--tick-rate <n>',
      'ticks in a second; needed unless a column tells the time, and for a rate below 0.1 or above 1,000 (10,000 if the file states the unit of time)',
      parseTickRate,
    )
    .option('--force', 'replace a recording.json that is there')
    .option('--json', 'print one JSON document, with file, layout, mapping, guesses, checks and warnings')
    .action(
      async (path: string, { json, ...flags }: { tickRate?: number; force?: boolean; json?: boolean }) => {
        const draft = await readWithProgress((options) => draftLayout(path, { ...options, ...flags }));
        if (json) printJson(draft);
        else process.stdout.write(describeDraft(draft));
      },
    );
  recording
    .command('info')
    .description(
      "check every row of a recording, and say what it holds; a hole of over five seconds in a player's rows does not count as play",
    )
    .argument('<recording>', 'a folder with recording.json and the files of play')
    .option('--json', 'print the result as one JSON document')
    .action(async (path: string, { json }: { json?: boolean }) => {
      const info = await readWithProgress((options) => recordingInfo(path, options));
      if (json) printJson(info);
      else process.stdout.write(describeInfo(info));
    });
  const units = Object.entries(RECORDED_CHEATS).map(
    ([name, { unit, byDefault }]) => `${name}: ${unit} (${byDefault})`,
  );
  const columns = Object.entries(RECORDED_CHEATS).flatMap(([name, cheat]) =>
    'column' in cheat ? `${name}: ${cheat.column}` : [],
  );
  recording
    .command('cheat')
    .description('copy a recording, with a simulated cheat and its label on some players')
    .argument('<recording>', 'a folder with recording.json and the files of play')
    .argument('<output>', 'a new folder')
    .addOption(
      new Option('--cheat <kind>', 'what they do')
        .choices(Object.keys(RECORDED_CHEATS))
        .makeOptionMandatory(),
    )
    .option('--strength <n>', units.join('; '), parseStrength)
    .option(
      '--column <name>',
      `the column to change, which is otherwise found from the play; ${columns.join('; ')}`,
    )
    .option('--share <n>', 'of the honest players, who are made to cheat (default: 0.5)', parseShare)
    .option('--seed <n>', 'decides who, and where teleports lead', wholeNumber(0, 2 ** 32 - 1), 1)
    .option('--json', 'print the result as one JSON document')
    .action(async (path: string, output: string, { json, ...flags }: CheatFlags) => {
      const result = await readWithProgress((options) =>
        cheatRecording({ recording: path, output, ...flags, ...options }),
      );
      if (json) printJson(result);
      else
        process.stdout.write(
          `Wrote ${output}, in which ${result.cheaters} of ${result.players} players use ${flags.cheat}.\n`,
        );
    });
  return recording;
}
