// Measures the twin's error on people's play over real network traces, and prints the tables of docs/results.md.
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { type MethodErrors, METHODS } from '../spg/evaluation/scoring/gaps.js';
import type { MatchSummary } from '../spg/evaluation/scoring/summary.js';
import { AI_NAMES } from '../spg/game/columns.js';
import { sum } from '../spg/statistics.js';
import { playConcurrently, recordAndTrain, type Settings } from './run-commands.js';
import { markdownTable } from './tables.js';

const MATCH = { players: 8, ticks: 20_000 };
const SEEDS = [1, 2, 3, 4, 5];
const ABLATION_SEEDS = [1, 2];
/** For each of the four AI AIMs, a column of the arena that it predicts. */
const INDICATOR_COLUMNS = ['moveX', 'x', 'cooldown', 'respawnIn'];

const { values } = parseArgs({
  options: {
    train: { type: 'string' },
    model: { type: 'string' },
    test: { type: 'string' },
    network: { type: 'string', multiple: true },
    correction: { type: 'string', multiple: true, default: ['input', 'state'] },
  },
});
const { train, test, network: networks = [] } = values;
if (!test || networks.length === 0 || !(train ?? values.model)) {
  process.stderr.write(
    'Usage: npm run bench:twin -- (--train RECORDING | --model DIR) --test RECORDING --network TRACE... [--correction state]\n',
  );
  process.exit(2);
}
const model =
  values.model ??
  (await recordAndTrain('people', { ...MATCH, inputs: train! }, '--minutes', '2.5', '--no-detector'));

function playSeeds(settings: Settings, seeds: number[]): Promise<MatchSummary[]> {
  const each = async (seed: number): Promise<MatchSummary> =>
    (await playConcurrently<{ Summary: MatchSummary }>({ ...MATCH, ...settings, inputs: test!, model, seed }))
      .Summary;
  return Promise.all(seeds.map(each));
}

/** Pools the errors of several runs, so that every scored tick has the same weight. */
function pool(scores: Pick<MatchSummary, 'scoredTicks' | 'meanError'>[]): MethodErrors {
  const ticks = Math.max(1, sum(scores.map(({ scoredTicks }) => scoredTicks)));
  const means = METHODS.map((method) => [
    method,
    sum(scores.map((s) => (s.meanError[method] ?? NaN) * s.scoredTicks)) / ticks,
  ]);
  return Object.fromEntries(means) as MethodErrors;
}

function printTable(title: string, header: string[], rows: (string | number)[][]): void {
  process.stdout.write(`### ${title}\n\n${markdownTable(header, rows)}\n`);
}

function errorCells(errors: MethodErrors): string[] {
  const ratios = [errors.twin / errors.repeatLast, errors.twin / errors.deadReckoning];
  return [...METHODS.map((method) => errors[method]), ...ratios].map((value) => value.toFixed(2));
}

function printByGapLength(title: string, runs: MatchSummary[]): void {
  const rowOf = (label: string, scores: MatchSummary['byGapLength']): (string | number)[] => [
    label,
    sum(scores.map(({ gaps }) => gaps)),
    ...errorCells(pool(scores)),
  ];
  const rows = runs[0]!.byGapLength.map(({ fromTicks, toTicks }, at) =>
    rowOf(
      toTicks === null ? `over ${fromTicks - 1}` : `${fromTicks} to ${toTicks}`,
      runs.map(({ byGapLength }) => byGapLength[at]!),
    ),
  );
  const header = [
    'Gap, ticks',
    'Gaps',
    'Twin',
    'Repeat-last',
    'Dead reckoning',
    'Hold',
    'Twin / repeat-last',
    'Twin / dead reckoning',
  ];
  printTable(title, header, [
    ...rows,
    rowOf(
      '**all**',
      runs.flatMap(({ byGapLength }) => byGapLength),
    ),
  ]);
}

function ablationRow(label: string, runs: MatchSummary[]): string[] {
  const errors = pool(runs);
  const oneTick = runs.map(({ twin }) => ({ ...twin.oneTickError.inputs, ...twin.oneTickError.state }));
  const columnErrors = INDICATOR_COLUMNS.map((name) =>
    (sum(oneTick.map((columns) => columns[name]!)) / runs.length).toFixed(3),
  );
  return [label, errors.twin.toFixed(2), (errors.twin / errors.deadReckoning).toFixed(2), ...columnErrors];
}

const cases = networks.flatMap((network) =>
  values.correction.map((correction) => ({
    network,
    correction,
    runs: playSeeds({ network, correction }, SEEDS),
  })),
);
const ablations = AI_NAMES.map((classic) => ({
  classic,
  runs: playSeeds({ network: networks[0]!, correction: 'state', classic }, ABLATION_SEEDS),
}));
for (const { network, correction, runs } of cases)
  printByGapLength(`${basename(network)}, correction=${correction}`, await runs);
const unablated = await cases.find(({ correction }) => correction === 'state')!.runs;
const rows = [ablationRow('none', unablated.slice(0, ABLATION_SEEDS.length))];
for (const { classic, runs } of ablations) rows.push(ablationRow(classic.toUpperCase(), await runs));
printTable(
  'Each model against its classic counterpart',
  ['Swapped', 'Twin', 'Twin / dead reckoning', ...INDICATOR_COLUMNS],
  rows,
);
