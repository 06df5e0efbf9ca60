// One ablation: trains the motion network with one change, for a given processor time, and prints its validation error
// relative to the best classic method, as JSON. bench/forecast.ts runs it once for each change.
// node dist/bench/ablations.js RECORDING SECONDS FRAME CHANGE
import { openSource } from '../spg/recordings/open-source.js';
import { mean } from '../spg/statistics.js';
import { bestClassic } from '../spg/twin/classic/dead-reckoning.js';
import type { FeatureView } from '../spg/twin/features/view.js';
import { RowFormat } from '../spg/twin/history/row-format.js';
import { selectBackend } from '../spg/twin/layers/backend.js';
import { planNetworks } from '../spg/twin/networks-by-aim.js';
import { BATCH_SIZE } from '../spg/twin/training/batch.js';
import { loadDataset } from '../spg/twin/training/data/dataset.js';
import { RowSampler } from '../spg/twin/training/data/row-sampler.js';
import { measureFeatures } from '../spg/twin/training/feature-set.js';
import { Optimizer } from '../spg/twin/training/optimizer.js';
import { Trainer } from '../spg/twin/training/trainer.js';
import { tuneClassic } from '../spg/twin/training/tune-classic.js';
import { candidateViews } from '../spg/twin/training/views/candidate-views.js';
import { TfjsAdam, Unwhitened } from './optimizers.js';

const [path = '', seconds, frame, change = 'none'] = process.argv.slice(2);
const BATCHES_PER_STEP = 4;
const VALIDATION_INTERVAL_GROWTH = 1.4;
const JUDGED_GAP_SECONDS = [0.1, 0.15, 0.2];
const OPTIMIZERS: Record<string, typeof Optimizer> = { whitener: Unwhitened, tfjs: TfjsAdam };
const WITHOUT: Record<string, (view: FeatureView) => Partial<FeatureView>> = {
  history: ({ lags }) => ({ lags: lags.slice(0, 4) }),
  others: () => ({ hasOthers: false }),
  mirror: () => ({ mirror: null }),
  place: () => ({ places: [] }),
};

const recording = await openSource(path, { onWarning() {} });
const { layout } = recording;
const dataset = await loadDataset(recording, { seed: 1 });
await recording.close();
const format = new RowFormat(layout, dataset.profile);
const training = new RowSampler(dataset.training);
const [worldView, localView] = candidateViews(format, training.evenSample(8000));
// The change "own-frame" takes the frame of reference that training did not choose.
const isWorldFrame = change === 'own-frame' ? frame !== 'world' : frame === 'world';
const usual = isWorldFrame ? worldView : localView;
const view = usual && { ...usual, ...WITHOUT[change]?.(usual) };

// If the usual view does not have the feature anyway, there is nothing to measure.
const isUnchanged = WITHOUT[change] !== undefined && JSON.stringify(view) === JSON.stringify(usual);

let ratio: number | null = null;
let samples = 0;
if (view && !isUnchanged) {
  await selectBackend('wasm');
  const features = measureFeatures(format, view, training.evenSample(4000));
  const networks = planNetworks(format, features, training.count).filter(({ name }) => name === 'motion');
  const tuning = tuneClassic(format, training.evenSample(2000));
  const job = { layout, dataset, features, tuning, networks, seed: change === 'seed' ? 2 : 1 };
  const trainer = new Trainer(job, OPTIMIZERS[change] ?? Optimizer);
  const endMicroseconds = process.cpuUsage().user + Number(seconds) * 1e6;
  let validateAt = 64 * BATCH_SIZE;
  while (process.cpuUsage().user < endMicroseconds) {
    trainer.train(BATCHES_PER_STEP);
    if (samples >= validateAt) {
      trainer.validate(2000);
      validateAt *= VALIDATION_INTERVAL_GROWTH;
    }
    samples += BATCHES_PER_STEP * BATCH_SIZE;
  }
  trainer.validate(12_000);
  const { gaps } = trainer.finish(30_000)[0]!.parts.motion!;
  const judged = JUDGED_GAP_SECONDS.map((gapSeconds) =>
    gaps.find(({ ahead }) => ahead >= gapSeconds * layout.tickRate - 0.5)!,
  );
  ratio = mean(judged.map(({ errors }) => errors.learned / errors[bestClassic(errors)]!));
}
process.stdout.write(`${JSON.stringify({ ratio, samples })}\n`);
