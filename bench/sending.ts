// Measures sending by threshold on recorded play: the twin's bytes beside the classic methods', at equal mean error.
// Thresholds and settings are chosen on a sample of train/, and all of test/ is measured. It prints the tables, and
// with --write puts them in docs/results.md.
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { aifHome } from '../aif/sdk/tools.js';
import { openTwin } from '../spg/evaluation/open-twin.js';
import { formatEstimate } from '../spg/evaluation/report/wording.js';
import type { TrafficFigures, TrafficMethod } from '../spg/evaluation/result.js';
import { scanRecording } from '../spg/evaluation/scan-recording.js';
import { guessUnit, UnitIndex } from '../spg/evaluation/statistics/units.js';
import type { ClassicSettings } from '../spg/evaluation/traffic/classic-codec.js';
import { compareSweeps } from '../spg/evaluation/traffic/compare.js';
import { sweepClassic, sweepTwin } from '../spg/evaluation/traffic/measure-traffic.js';
import { sampleRuns, shortened, type TrafficSample } from '../spg/evaluation/traffic/sample.js';
import { chooseThresholds, tuneClassic, tuneTwin } from '../spg/evaluation/traffic/tune.js';
import { formatAmount, formatInteger, formatRatio } from '../spg/wording.js';
import { markdownTable, writeResults } from './tables.js';

const USAGE = `Usage: npm run bench:sending -- FOLDER... [--models FOLDER] [--write]
Each folder has train/ and test/. Its model has the same name in --models, by default where bench:forecast saves it.
`;
const TUNING_ROWS = 24_000;
/** The window form runs the twin for every packet that tuning tries, so it is tuned on this share of those rows. */
const WINDOW_TUNING_SHARE = 1 / 2;
const SEED = 1;
/** The finite differences of `reckoningOf`. */
const TEXTBOOK = {
  velocityTicks: 1,
  accelerationTicks: 1,
  lead: 0,
  velocityGain: 1,
  accelerationGain: 1,
  halfLifeTicks: null,
  logged: [],
} satisfies Partial<ClassicSettings>;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { models: { type: 'string', default: join(aifHome(), 'bench') }, write: { type: 'boolean' } },
});
if (positionals.length === 0) {
  process.stderr.write(USAGE);
  process.exit(2);
}

/** It leaves out the rows that the model was trained on, unless too few others would remain. */
async function withSample<Result>(
  path: string,
  model: string,
  maxRows: number,
  use: (sample: TrafficSample) => Promise<Result>,
): Promise<Result> {
  const opened = await openTwin({ recording: path, model, backend: 'wasm' }, () => undefined);
  try {
    const { recording, twin } = opened;
    const units = new UnitIndex(guessUnit(recording.matches));
    const scan = await scanRecording(recording, twin, units.unit);
    return await use(await sampleRuns(recording, twin, { ...scan, maxRows, units }));
  } finally {
    await opened.close();
  }
}

function textbookOrders(tuned: Map<TrafficMethod, ClassicSettings[]>): typeof tuned {
  const orders = ['hold', 'linear', 'quadratic'] as const;
  return new Map(
    orders.map((method) => [method, tuned.get(method)!.map((each) => ({ ...each, ...TEXTBOOK }))]),
  );
}

function formatRates(bytesPerSecond: number, packetsPerSecond: number): string {
  return `${formatInteger(bytesPerSecond)} (${packetsPerSecond.toFixed(1)})`;
}

function table(
  name: string,
  { path, window, textbook }: Record<'path' | 'window' | 'textbook', TrafficFigures>,
): string {
  const ratios = (
    of: (figures: TrafficFigures) => Pick<TrafficFigures, 'ratio' | 'ratioWithoutHeaders' | 'ratioWithLoss'>,
  ): string[] => [
    formatEstimate(of(path).ratio, formatRatio),
    formatRatio(of(path).ratioWithoutHeaders),
    formatRatio(of(path).ratioWithLoss),
    formatRatio(of(textbook).ratio.value),
    [of(window).ratio.value, of(window).ratioWithoutHeaders, of(window).ratioWithLoss]
      .map(formatRatio)
      .join(', '),
  ];
  const rows = path.levels.map(
    ({ twin, bestClassic, classicBytesPerSecond, classicPacketsPerSecond }, at) => [
      twin.threshold,
      formatAmount(twin.meanError),
      formatRates(twin.bytesPerSecond, twin.packetsPerSecond),
      `${formatRates(classicBytesPerSecond, classicPacketsPerSecond)}, ${bestClassic}`,
      ...ratios(({ levels }) => levels[at]!),
    ],
  );
  const header = [
    'Threshold',
    'Mean error',
    'Twin',
    'Best classic',
    'Ratio',
    'No headers',
    '5% loss',
    'To textbook orders',
    'Window form: the three ratios',
  ];
  const { rows: rowCount, units, seconds } = path.sample;
  return (
    `**${name}**: ${rowCount} rows of ${units} players, or ${formatInteger(seconds / 60)} minutes.\n\n` +
    markdownTable(header, [...rows, ['All', '', '', '', ...ratios((figures) => figures)]])
  );
}

async function measure(folder: string): Promise<string> {
  const name = basename(folder);
  const model = join(values.models, name);
  const tuned = await withSample(join(folder, 'train'), model, TUNING_ROWS, async (sample) => {
    const thresholds = chooseThresholds(sample);
    if (thresholds.length === 0) throw new Error(`${folder}: nobody moves in train/`);
    return {
      classic: await tuneClassic(sample, thresholds, sample.twin.tuning.velocity?.sources ?? []),
      path: await tuneTwin(sample, thresholds, 'path'),
      window: await tuneTwin(shortened(sample, WINDOW_TUNING_SHARE), thresholds, 'window'),
    };
  });
  return withSample(join(folder, 'test'), model, Infinity, async (sample) => {
    const classic = await sweepClassic(sample, tuned.classic);
    const textbook = await sweepClassic(sample, textbookOrders(tuned.classic));
    const path = { settings: tuned.path, twin: await sweepTwin(sample, tuned.path) };
    const window = { settings: tuned.window, twin: await sweepTwin(sample, tuned.window) };
    return table(name, {
      path: compareSweeps(sample, { ...path, classic }, SEED),
      window: compareSweeps(sample, { ...window, classic }, SEED),
      textbook: compareSweeps(sample, { ...path, classic: textbook }, SEED),
    });
  });
}

const tables = [];
for (const folder of positionals) {
  tables.push(await measure(folder));
  process.stdout.write(`${tables.at(-1)}\n`);
}
if (values.write) await writeResults('sending', tables.join('\n'));
