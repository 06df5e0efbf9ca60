import type { ModelFiles } from '../../../aif/sdk/tools.js';
import type { Recording } from '../../recordings/match.js';
import { UNTUNED } from '../classic.js';
import { outputsFor } from '../column-head.js';
import { Features } from '../features/features.js';
import type { ForecastData } from '../learned.js';
import { FORECAST_FILE, FORECAST_VERSION, type ForecastManifest, weightsFile } from '../manifest.js';
import { RowFormat } from '../row-format.js';
import type { Dataset } from './dataset.js';
import { type Job, learnedColumns, spotCount } from './jobs.js';
import type { Lane } from './lanes.js';
import { type Effort, MOTION_SHARE, planFor, planOf } from './plan.js';
import { candidateViews, type Recipe } from './recipe.js';
import { Samples } from './samples.js';
import { tuneClassic } from './tune-classic.js';

/** The most of the time that trying views may take, on a machine too slow for the plan. */
const TRIAL_TIME = 0.2;

export interface ForecastOptions {
  seed: number;
  backend: string;
  recipe: Recipe;
  /** What the plan is made from: a number of samples, or the seconds that are expected to be left. */
  budget: { samples: number } | { seconds: number };
  nowMs: () => number;
  endMs: number;
  /** For motion, and for the other columns. They may be the same. */
  lanes: [Lane, Lane];
  onProgress: (share: number) => void;
}

export interface TrainedForecast {
  files: ModelFiles;
  data: ForecastData;
  /** Whether the clock, or a stop, cut the plan short. */
  wasCut: boolean;
}

/** Finds how best to see the game, then trains and calibrates the networks of a forecast. */
export async function trainForecast(
  layout: Recording['layout'],
  dataset: Dataset,
  options: ForecastOptions,
): Promise<TrainedForecast> {
  const { seed, budget, lanes, nowMs, endMs } = options;
  const format = new RowFormat(layout, dataset.outline);
  const training = new Samples(dataset.training);
  const scale = 'samples' in budget ? budget.samples : budget.seconds * 10_000;
  const spots = training.spread(spotCount(scale, 1 / 50, 16_000));
  const hasMotion = format.axes.length > 0;
  const tuning = hasMotion ? tuneClassic(format, training.spread(spotCount(scale, 1 / 400, 5000))) : UNTUNED;
  const candidates = candidateViews(format, spots, options.recipe).map(
    (view) => new Features(format, view, spots),
  );
  const isParallel = lanes[0] !== lanes[1];
  const trials = candidates.length > 1 ? candidates.length : 0;
  const work = {
    rows: training.count,
    numberCount: candidates[0]!.numberCount,
    players: dataset.training.reduce((most, { match }) => Math.max(most, match.length), 1),
    columnOutputs: learnedColumns(format).map(({ specs }) =>
      specs.reduce((sum, spec) => sum + outputsFor(spec, format.outline.vocabularies), 0),
    ),
    trials,
    isParallel,
  };
  const plan = 'samples' in budget ? planOf(budget.samples) : planFor(budget.seconds, work);
  const jobOf = ({ view, scaling }: Features, effort: Effort): Job => ({
    layout,
    dataset,
    view,
    scaling,
    tuning,
    seed,
    ...effort,
  });
  const partOfRest = (share: number): number => nowMs() + share * (endMs - nowMs());

  const ends: string[] = [];
  let chosen = { features: candidates[0]!, error: Infinity };
  for (const features of candidates.slice(0, trials)) {
    const allowance = { endMs: partOfRest(TRIAL_TIME / trials), onProgress: () => options.onProgress(0) };
    const { error, end } = await lanes[0].run('trial', jobOf(features, plan.trial), allowance);
    ends.push(end);
    if (error < chosen.error) chosen = { features, error };
  }

  const shares = [hasMotion ? 0 : 1, 0];
  const progressOf = (lane: number) => (share: number) => {
    shares[lane] = share;
    options.onProgress(MOTION_SHARE * shares[0]! + (1 - MOTION_SHARE) * shares[1]!);
  };
  const moving = hasMotion
    ? lanes[0].run('motion', jobOf(chosen.features, plan.motion), {
        endMs: partOfRest(isParallel ? 1 : MOTION_SHARE),
        onProgress: progressOf(0),
      })
    : undefined;
  if (!isParallel) await moving;
  const [motion, columns] = await Promise.all([
    moving,
    lanes[1].run('columns', jobOf(chosen.features, plan.columns), { endMs, onProgress: progressOf(1) }),
  ]);

  const files: ModelFiles = {};
  const allWeights: ForecastData['weights'] = {};
  function stored<Part extends { weights: Float32Array }>(
    name: Parameters<typeof weightsFile>[0],
    { weights, ...part }: Part,
  ): Omit<Part, 'weights'> {
    files[weightsFile(name)] = new Uint8Array(weights.buffer, weights.byteOffset, weights.byteLength);
    allWeights[weightsFile(name)] = weights;
    return part;
  }
  const { hash: dataHash, rows, heldOut, outline } = dataset;
  const manifest: ForecastManifest = {
    format: 'aif-forecast',
    version: FORECAST_VERSION,
    layout,
    training: { dataHash, seed, backend: options.backend, rows, heldOut, heldOutRows: rows - training.count },
    outline,
    view: chosen.features.view,
    scaling: chosen.features.scaling,
    tuning,
    motion: motion ? stored('motion', motion.part) : null,
    columns: columns.parts.map((part) => stored(part.owner, part)),
  };
  files[FORECAST_FILE] = `${JSON.stringify(manifest, null, 2)}\n`;
  const data = { version: '', manifest, weights: allWeights };
  return { files, data, wasCut: [...ends, motion?.end, columns.end].includes('clock') };
}
