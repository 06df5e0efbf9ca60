// Runs the step networks of version 1. GSE-AI's predicts 30 ticks of input at once. The other three predict the state
// one tick on, so they are applied once for each tick of a gap. They are small enough to run as plain arithmetic.
import { parseDocument, type StoredModel } from '../../../aif/sdk/index.js';
import { AI_NAMES, type AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { RowFormat } from '../history/row-format.js';
import { readFloats } from '../model-files/model-part.js';
import type { TwinModel } from '../model-files/model.js';
import type { Predictors } from '../predictor.js';
import { inputPredictor, type StepNetwork } from './step-inputs.js';
import { type ColumnEncoding, statePredictor } from './step-state.js';

export interface StepManifest {
  format: 'aif-twin';
  version: number;
  layout: Layout;
  /** One for each state column. */
  encodings: ColumnEncoding[];
  /** A game that gives an AI AIM nothing to predict has no network for it. */
  models: Partial<Record<AiName, unknown>>;
}

/** The part of TensorFlow.js's Layers format that lists the weights. */
interface LayersFile {
  weightsManifest: [{ weights: { name: string; shape: number[] }[] }];
}

/** Adds the product of `inputs` and the matrix `kernel` to `sums`, in place. */
function addProduct(sums: Float32Array, inputs: ArrayLike<number>, kernel: Float32Array): Float32Array {
  for (let input = 0; input < inputs.length; input++) {
    const value = inputs[input]!;
    if (value === 0) continue;
    const start = input * sums.length;
    for (let at = 0; at < sums.length; at++) sums[at]! += value * kernel[start + at]!;
  }
  return sums;
}

/** Reads a network of two hidden layers and an output layer, with a linear skip connection. */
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
  let start = 0;
  for (const { name: tensorName, shape } of weightsManifest[0].weights) {
    const size = shape.reduce((a, b) => a * b);
    weights.set(tensorName.replace(/_\d+$/, ''), floats.subarray(start, start + size));
    start += size;
  }
  const dense = (layer: string, inputs: ArrayLike<number>): Float32Array =>
    addProduct(weights.get(`${layer}/bias`)!.slice(), inputs, weights.get(`${layer}/kernel`)!);
  const relu = (values: Float32Array): Float32Array => values.map((value) => Math.max(0, value));
  return (features) => {
    const hidden = relu(dense('hidden1', relu(dense('hidden0', features))));
    return addProduct(dense('deep', hidden), features, weights.get('linear/kernel')!);
  };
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
