// Trains the motion network once, with one change, for so many seconds of processor time. It prints its error on
// validation as JSON.   node dist/bench/ablations.js RECORDING SECONDS FRAME CHANGE
import { openSource } from '../spg/recordings/open-source.js';
import { mean } from '../spg/statistics.js';
import { bestClassic } from '../spg/twin/classic/dead-reckoning.js';
import type { FeatureView } from '../spg/twin/features/view.js';
import { RowFormat } from '../spg/twin/history/row-format.js';
import { selectBackend } from '../spg/twin/network/backend.js';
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
const usual = candidateViews(format, training.evenSample(8000))[
  Number((frame !== 'world') !== (change === 'own-frame'))
];
const view = usual && { ...usual, ...WITHOUT[change]?.(usual) };

let [ratio, samples] = [null as number | null, 0];
if (view && !(WITHOUT[change] && JSON.stringify(view) === JSON.stringify(usual))) {
  await selectBackend('wasm');
  const features = measureFeatures(format, view, training.evenSample(4000));
  const networks = planNetworks(format, features, training.count).filter(({ name }) => name === 'motion');
  const tuning = tuneClassic(format, training.evenSample(2000));
  const job = { layout, dataset, features, tuning, networks, seed: change === 'seed' ? 2 : 1 };
  const trainer = new Trainer(job, OPTIMIZERS[change] ?? Optimizer);
  const endMicroseconds = process.cpuUsage().user + Number(seconds) * 1e6;
  for (
    let validateAt = 64 * BATCH_SIZE;
    process.cpuUsage().user < endMicroseconds;
    samples += 4 * BATCH_SIZE
  ) {
    trainer.train(4);
    if (samples < validateAt) continue;
    trainer.validate(2000);
    validateAt *= 1.4;
  }
  trainer.validate(12_000);
  const { gaps } = trainer.finish(30_000)[0]!.parts.motion!;
  const judged = [0.1, 0.15, 0.2].map((gapSeconds) =>
    gaps.find(({ ahead }) => ahead >= gapSeconds * layout.tickRate - 0.5)!,
  );
  ratio = mean(judged.map(({ errors }) => errors.learned / errors[bestClassic(errors)]!));
}
process.stdout.write(`${JSON.stringify({ ratio, samples })}\n`);
