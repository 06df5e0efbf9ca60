// The step networks of version 1. GSE-AI's gives 30 ticks of input at once. The other three give the state one tick
// on, so a gap is stepped through. They are small, and run here as plain arithmetic.
import { parseDocument, type StoredModel } from '../../../aif/sdk/index.js';
import { AI_NAMES, type AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { RowFormat } from '../history/row-format.js';
import { readFloats } from '../model/model-part.js';
import type { TwinModel } from '../model/model.js';
import type { Predictors } from '../predictor.js';
import { inputPredictor, type StepNetwork } from './step-inputs.js';
import { type ColumnEncoding, statePredictor } from './step-state.js';

export interface StepManifest {
  format: 'aif-twin';
  version: number;
  layout: Layout;
  /** For each state column. */
  encodings: ColumnEncoding[];
  /** A game that gives an AI AIM nothing to predict has no network for it. */
  models: Partial<Record<AiName, unknown>>;
}

/** Of TensorFlow.js's Layers format. */
interface LayersFile {
  weightsManifest: [{ weights: { name: string; shape: number[] }[] }];
}

function addProduct(sums: Float32Array, inputs: ArrayLike<number>, kernel: Float32Array): Float32Array {
  for (let input = 0; input < inputs.length; input++) {
    const [value, start] = [inputs[input]!, input * sums.length];
    for (let at = 0; value !== 0 && at < sums.length; at++) sums[at]! += value * kernel[start + at]!;
  }
  return sums;
}

/** Two hidden layers and an output layer, beside a linear path. */
async function readNetwork(stored: StoredModel, name: AiName): Promise<StepNetwork> {
  const file = `${name}.json`;
  const schema = { type: 'object', required: ['weightsManifest'] };
  const { weightsManifest } = parseDocument<LayersFile>(
    stored.describe(file),
    await stored.read(file),
    schema,
  );
  const floats = await readFloats(stored, `${name}.bin`);
  const weights = new Map<string, Float32Array>();
  let end = 0;
  for (const { name: part, shape } of weightsManifest[0].weights)
    weights.set(part.replace(/_\d+$/, ''), floats.subarray(end, (end += shape.reduce((a, b) => a * b))));
  const dense = (layer: string, inputs: ArrayLike<number>): Float32Array =>
    addProduct(weights.get(`${layer}/bias`)!.slice(), inputs, weights.get(`${layer}/kernel`)!);
  const relu = (values: Float32Array): Float32Array => values.map((value) => Math.max(0, value));
  return (features) =>
    addProduct(
      dense('deep', relu(dense('hidden1', relu(dense('hidden0', features))))),
      features,
      weights.get('linear/kernel')!,
    );
}

export function stepModel(stored: StoredModel, { layout, encodings, models }: StepManifest): TwinModel {
  const format = new RowFormat(layout);
  return {
    version: stored.hash,
    layout,
    async load() {
      const networks: Partial<Record<AiName, StepNetwork>> = {};
      for (const name of AI_NAMES) if (models[name]) networks[name] = await readNetwork(stored, name);
      const byName: Predictors['byName'] = {};
      for (const name of AI_NAMES.filter((each) => networks[each]))
        byName[name] =
          name === 'gse-ai'
            ? inputPredictor(format, networks[name]!)
            : statePredictor(format, encodings, networks, name);
      return { byName, close() {} };
    },
  };
}
