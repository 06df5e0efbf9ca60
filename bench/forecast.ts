// Measures the twin on recordings, for docs/results.md. It prints the tables, and with --write puts them in that page.
// That page's models had a limit of 10 minutes for melee and 4 for kart. To train one again, give `aif train
// --samples` the count in its table.
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { aifHome, openModel, openResource } from '../aif/sdk/tools.js';
import { METHOD_NAMES } from '../spg/evaluation/report/wording.js';
import { methodsOf } from '../spg/evaluation/result.js';
import { AI_NAMES } from '../spg/game/columns.js';
import type { Estimate, Evaluation, TrainResult } from '../spg/index.js';
import { MANIFEST_FILE, type TwinManifest } from '../spg/twin/model-files/manifest.js';
import { capitalised } from '../spg/wording.js';
import type { ScalingResult } from './reading.js';
import { aif, mapConcurrently, runScript } from './run-commands.js';
import { markdownTable, writeResults } from './tables.js';

const USAGE = `Usage: npm run bench:forecast -- "FOLDER [OPTIONS OF aif evaluate]"... [--only PART,...] [--write]
Each folder has train/ and test/. The parts are train, accuracy, ingredients and scale.
`;
const AHEADS = '50ms,100ms,200ms,300ms,500ms';
const ABLATION_SECONDS = '40';
const CHANGES = {
  none: 'None',
  seed: 'None, from other first weights',
  history: 'Four steps of history, not 32',
  others: 'Without the nearest other player',
  'own-frame': 'The frame that training turned down',
  mirror: 'Without mirroring',
  place: 'Without the place on the map',
  whitener: 'Without the whitener',
  tfjs: "With TensorFlow.js's own gradients and Adam",
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string' },
    write: { type: 'boolean' },
    minutes: { type: 'string', default: '10' },
  },
});
if (positionals.length === 0) {
  process.stderr.write(USAGE);
  process.exit(2);
}
const cases = positionals.map((text) => {
  const [folder, ...options] = text.split(' ') as [string, ...string[]];
  const name = basename(folder);
  return {
    name,
    options,
    train: join(folder, 'train'),
    test: join(folder, 'test'),
    model: join(aifHome(), 'bench', name),
  };
});
/** A folder may be given several times with different options, but is trained on only once. */
const games = cases.filter(({ name }, at) => cases.findIndex((other) => other.name === name) === at);

function estimate(figure: Estimate | null): string {
  if (!figure) return '';
  const interval = figure.interval?.map((end) => end.toFixed(2)).join(' to ');
  return interval ? `${figure.value.toFixed(3)} (${interval})` : figure.value.toFixed(3);
}

async function train(): Promise<string> {
  const rows = [];
  for (const { name, train: source, model } of games) {
    const { seconds, forecast, samples } = (await aif(
      'train',
      source,
      '--model',
      model,
      '--minutes',
      values.minutes,
    )) as TrainResult;
    const { rows: count, heldOutRows, frame } = forecast!;
    rows.push([name, count, heldOutRows, frame, samples, seconds.toFixed(0)]);
  }
  return markdownTable(['Game', 'Rows', 'Held out', 'Frame', 'Samples', 'Seconds'], rows);
}

function gapTable({ gaps, tuning }: Evaluation): string {
  const methods = methodsOf(tuning);
  const rows = gaps.map(({ ahead, ms, errors, bestClassic, ratioToBestClassic, radius }) => [
    `${ahead} (${ms.toFixed(0)} ms)`,
    ...methods.map((method) => errors[method]!.mean.toPrecision(3)),
    METHOD_NAMES[bestClassic],
    estimate(ratioToBestClassic),
    radius ? `${(100 * radius.coverage.value).toFixed(1)}%` : '',
  ]);
  const names = methods.map((method) => capitalised(METHOD_NAMES[method]));
  return markdownTable(
    ['Gap, ticks', ...names, 'Best classic', 'Twin / best classic', 'In the radius'],
    rows,
  );
}

async function accuracy(): Promise<string> {
  const tables = [];
  const byGame = new Map<string, Evaluation>();
  for (const [at, { name, options, test, model }] of cases.entries()) {
    const report = `${model}-${at + 1}.html`;
    const evaluation = (await aif(
      'evaluate',
      test,
      '--model',
      model,
      '--ahead',
      AHEADS,
      '--sample-rows',
      '20000',
      '--report',
      report,
      ...options,
    )) as Evaluation;
    const { axes, tuning, recording, bootstrap } = evaluation;
    tables.push(
      `**${name}**, on ${axes.join(', ')}: ${recording.rows} rows of ${bootstrap.units} ${bootstrap.unit}s. Linear takes a velocity over at least ${tuning.linear.velocityTicks} of the ${recording.tickRate} ticks in a second.\n\n${gapTable(evaluation)}`,
    );
    byGame.set(name, evaluation);
  }
  const rows = [...byGame].map(([name, { aims, cost }]) => [
    name,
    ...AI_NAMES.map((aim) => aims[aim].ratio?.value.toFixed(2) ?? ''),
    cost.ticks.map(({ medianMs }) => medianMs.toFixed(1)).join(', '),
  ]);
  const header = [
    'Game',
    'GSE-AI / repeat-last',
    "PE-AI's other columns / no change",
    'BE-AI / no change',
    'RE-AI / no change',
    'Median ms a tick for 1, 8 and 64 missing players',
  ];
  return [...tables, markdownTable(header, rows)].join('\n');
}

async function ablations(): Promise<string> {
  const columns: string[][] = [];
  for (const { train: source, model } of games) {
    const stored = await openModel(await openResource(model));
    const { view } = (JSON.parse(new TextDecoder().decode(await stored.read(MANIFEST_FILE))) as TwinManifest)
      .features;
    // An ablation is limited by processor time and not by the clock, so several can share the cores.
    const cells = await mapConcurrently(Object.keys(CHANGES), availableParallelism(), async (change) => {
      const args = [source, ABLATION_SECONDS, view.frame.kind, change];
      const { ratio } = (await runScript('bench/ablations.js', ...args)) as { ratio: number | null };
      return ratio?.toFixed(3) ?? 'not used';
    });
    columns.push(cells);
  }
  const rows = Object.values(CHANGES).map((label, at) => [label, ...columns.map((cells) => cells[at]!)]);
  return markdownTable(['Change', ...games.map(({ name }) => name)], rows);
}

async function scale(): Promise<string> {
  const { once, tenfold, training } = (await runScript('bench/reading.js', games[0]!.train)) as ScalingResult;
  const rows = Object.entries({
    'Reading it once': once,
    'Reading ten copies': tenfold,
    'Training on ten copies': training,
  });
  return markdownTable(
    ['Work', 'Rows', 'Seconds', 'Peak memory, MB'],
    rows.map(([work, figures]) => [
      work,
      figures.rows,
      figures.seconds.toFixed(1),
      figures.peakMegabytes.toFixed(0),
    ]),
  );
}

/** Each key names a part for --only, and its block in docs/results.md. */
const parts = { train, accuracy, ingredients: ablations, scale };
for (const [name, part] of Object.entries(parts)) {
  if (values.only && !values.only.split(',').includes(name)) continue;
  const text = await part();
  process.stdout.write(`${text}\n`);
  if (values.write) await writeResults(name, text);
}
