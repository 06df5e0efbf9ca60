// Trains the motion network once, with one change to its recipe, and prints how it did on validation as JSON.
// node dist/bench/ingredients.js RECORDING SAMPLES FRAME CHANGE
import { Features } from '../spg/forecast/features/features.js';
import { RowFormat } from '../spg/forecast/row-format.js';
import { loadDataset } from '../spg/forecast/training/dataset.js';
import { JOBS } from '../spg/forecast/training/jobs.js';
import { planOf } from '../spg/forecast/training/plan.js';
import { candidateViews, DEFAULT_RECIPE, INGREDIENTS, tracesOf } from '../spg/forecast/training/recipe.js';
import { Samples } from '../spg/forecast/training/samples.js';
import { tuneClassic } from '../spg/forecast/training/tune-classic.js';
import { selectBackend } from '../spg/learning/backend.js';
import { openRecording } from '../spg/recordings/open-recording.js';

const [path, samples, frame, change] = process.argv.slice(2);
const isToggled = (name: string): boolean => name === change && name !== 'own-frame';
const recipe = INGREDIENTS.filter((name) => DEFAULT_RECIPE.includes(name) !== isToggled(name));

const recording = await openRecording(path!);
const { layout } = recording;
const dataset = await loadDataset(recording, { seed: 1, traces: tracesOf(recipe) });
await recording.close();
const format = new RowFormat(layout, dataset.outline);
const training = new Samples(dataset.training);
const spots = training.spread(16_000);
const index = Number((frame !== 'world') !== (change === 'own-frame'));
const view = candidateViews(format, spots, recipe)[index];
const isUnchanged =
  isToggled(change!) &&
  DEFAULT_RECIPE.some((name) => name === change) &&
  JSON.stringify(view) === JSON.stringify(candidateViews(format, spots, DEFAULT_RECIPE)[index]);

let ratio: number | null = null;
if (view && !isUnchanged) {
  await selectBackend('wasm');
  const { scaling } = new Features(format, view, spots);
  const tuning = tuneClassic(format, training.spread(3000));
  const job = {
    layout,
    dataset,
    view,
    scaling,
    tuning,
    ...planOf(Number(samples)).motion,
    seed: change === 'seed' ? 2 : 1,
  };
  const { gaps } = (await JOBS.motion(job, { timeShare: () => 0, onProgress() {} })).part;
  const judged = [0.1, 0.15, 0.2].map((seconds) => Math.round(seconds * layout.tickRate));
  const ratios = judged
    .map((ticks) => gaps.find(({ ahead }) => ahead >= ticks)!)
    .map(({ errors }) => errors.learned / errors.linear);
  ratio = ratios.reduce((sum, each) => sum + each, 0) / ratios.length;
}
process.stdout.write(`${JSON.stringify({ ratio })}\n`);
