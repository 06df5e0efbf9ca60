// Measures sending by threshold on recorded play: the twin's bytes beside the classic methods', at equal mean error.
// Thresholds and settings are chosen on a sample of train/, and all of test/ is measured. It prints the tables, and
// with --write puts them in docs/results.md.
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { aifHome } from '../aif/sdk/tools.js';
import { extrapolate, type Reckoning, type SenderOptions, ThresholdSender } from '../netcode/index.js';
import { distance } from '../netcode/vectors.js';
import { openTwin } from '../spg/evaluation/open-twin.js';
import { formatEstimate } from '../spg/evaluation/report/wording.js';
import type { TrafficFigures, TrafficMethod } from '../spg/evaluation/result.js';
import { scanRecording } from '../spg/evaluation/scan-recording.js';
import { guessUnit, UnitIndex } from '../spg/evaluation/statistics/units.js';
import { compareSweeps, type Sweep } from '../spg/evaluation/traffic/compare.js';
import { sweepClassic, sweepTwin } from '../spg/evaluation/traffic/measure-traffic.js';
import { type Run, sampleRuns, shortened, type TrafficSample } from '../spg/evaluation/traffic/sample.js';
import type { Tally } from '../spg/evaluation/traffic/simulate.js';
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
const NUMBER_BYTES = 4;
const ORDERS = { hold: 0, linear: 1, quadratic: 2 } as const;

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

/** The netcode library's sender as it is: untuned, with 32 bits for an update's time and for each of its numbers. */
function libraryTally({ track, rows, positions }: Run, options: SenderOptions): Tally {
  const sender = new ThresholdSender(options);
  const tally = { packets: 0, payloadBytes: 0, error: 0 };
  let held!: Reckoning;
  for (const [at, position] of positions.entries()) {
    const time = track.ticks[rows[at]!]!;
    const sent = sender.offer({ time, position });
    if (sent) {
      held = sent;
      tally.packets++;
      tally.payloadBytes += NUMBER_BYTES * (1 + (options.order + 1) * position.length);
    }
    tally.error += distance(extrapolate(held, time), position);
  }
  return { ...tally, errorWithLoss: tally.error };
}

function sweepLibrary(
  { runs, heartbeatTicks: heartbeat }: TrafficSample,
  thresholds: number[],
): Map<TrafficMethod, Sweep> {
  return new Map(
    Object.entries(ORDERS).map(([method, order]) => [
      method as TrafficMethod,
      thresholds.map((threshold) => runs.map((run) => libraryTally(run, { order, threshold, heartbeat }))),
    ]),
  );
}

function formatRates(bytesPerSecond: number, packetsPerSecond: number): string {
  return `${formatInteger(bytesPerSecond)} (${packetsPerSecond.toFixed(1)})`;
}

function table(
  name: string,
  { path, window, library }: Record<'path' | 'window' | 'library', TrafficFigures>,
): string {
  const ratios = (
    of: (figures: TrafficFigures) => Pick<TrafficFigures, 'ratio' | 'ratioWithoutHeaders' | 'ratioWithLoss'>,
  ): string[] => [
    formatEstimate(of(path).ratio, formatRatio),
    formatRatio(of(path).ratioWithoutHeaders),
    formatRatio(of(path).ratioWithLoss),
    formatRatio(of(library).ratio.value),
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
    'To `ThresholdSender`',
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
    const library = sweepLibrary(
      sample,
      tuned.path.map(({ threshold }) => threshold),
    );
    const path = { settings: tuned.path, twin: await sweepTwin(sample, tuned.path) };
    const window = { settings: tuned.window, twin: await sweepTwin(sample, tuned.window) };
    return table(name, {
      path: compareSweeps(sample, { ...path, classic }, SEED),
      window: compareSweeps(sample, { ...window, classic }, SEED),
      library: compareSweeps(sample, { ...path, classic: library }, SEED),
    });
  });
}

const tables = [];
for (const folder of positionals) {
  tables.push(await measure(folder));
  process.stdout.write(`${tables.at(-1)}\n`);
}
if (values.write) await writeResults('sending', tables.join('\n'));
