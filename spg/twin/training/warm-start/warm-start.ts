// Plans a training that goes on from an earlier model, with its features, its sizes and the units of its outputs.
import type { MeasuredFeatures } from '../../features/extractor.js';
import type { FeatureView } from '../../features/view.js';
import { RowFormat } from '../../history/row-format.js';
import type { SamplePoint } from '../../history/track.js';
import type { PlannedNetwork } from '../../layers/ai-networks.js';
import type { Weights } from '../../layers/create-predictors.js';
import { auditCopyOf, storedShape } from '../../model-files/manifest.js';
import { planNetworks } from '../../networks-by-aim.js';
import { planTables } from '../feature-set.js';
import type { TrainedTwin } from '../train-networks.js';
import type { TrainingJob } from '../trainer.js';
import { findRanges } from '../views/candidate-views.js';
import { embeddingMoves, moveWeights, outputSources } from './move-weights.js';

/** The features clamp a value to its range, which must hold what the new play has too. */
function widenRanges(format: RowFormat, view: FeatureView, samplePoints: SamplePoint[]): FeatureView {
  const measured = findRanges(format, samplePoints);
  const ranges = view.ranges?.map((range) => {
    const { min, max } = measured.find(({ column }) => column === range.column) ?? range;
    return { ...range, min: Math.min(range.min, min), max: Math.max(range.max, max) };
  });
  return { ...view, ranges };
}

/** `format` has the extended vocabularies. A network that the earlier model lacks starts anew. */
export function planWarmStart(
  { manifest, weights }: TrainedTwin,
  format: RowFormat,
  samplePoints: SamplePoint[],
): Required<Pick<TrainingJob, 'features' | 'networks' | 'earlier'>> {
  const from = { format: new RowFormat(manifest.layout, manifest.outline), features: manifest.features };
  const view = widenRanges(format, manifest.features.view, samplePoints);
  const features: MeasuredFeatures = {
    view,
    numbers: manifest.features.numbers,
    ...planTables(format, view),
  };
  const embeddings = embeddingMoves(from, { format, features });
  const moved: Weights = {};
  const networks = planNetworks(format, features, manifest.training.rows).map((planned): PlannedNetwork => {
    const { name } = planned;
    const stored = storedShape(manifest, name);
    if (!stored) return planned;
    const outputs =
      name === 'motion' || name === 'drift'
        ? [...Array(stored.widths.at(-1)).keys()]
        : outputSources(from.format, format, name);
    const shape = {
      ...stored,
      vectors: planned.shape.vectors,
      widths: stored.widths.with(-1, outputs.length),
    };
    for (const each of [name, auditCopyOf(name)])
      if (weights[each]) moved[each] = moveWeights(weights[each], [stored, shape], embeddings, outputs);
    return { name, shape };
  });
  return { features, networks, earlier: { manifest, weights: moved } };
}
