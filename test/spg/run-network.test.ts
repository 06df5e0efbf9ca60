import * as tf from '@tensorflow/tfjs-core';
import { input, layers, model } from '@tensorflow/tfjs-layers';
import { noise } from '../../netcode/random.js';
import { selectBackend } from '../../spg/learning/backend.js';
import { createNetwork } from '../../spg/learning/network.js';
import { runnerOf } from '../../spg/learning/run-network.js';

const FEATURES = 5;
const numbers = (count, seed) => Float32Array.from({ length: count }, (_, at) => noise(seed, at) - 0.5);

function sumOf(activation) {
  const features = input({ shape: [FEATURES] });
  const ends = [activation, 'linear'].map((each) => layers.dense({ units: 3, activation: each }));
  return model({ inputs: features, outputs: layers.add().apply(ends.map((end) => end.apply(features))) });
}

beforeAll(() => selectBackend('wasm'));

test.each([
  ['our own', () => createNetwork({ featureCount: FEATURES, hidden: [8, 6], outputCount: 3 }, 1)],
  ['one with another activation', () => sumOf('tanh')],
])('%s gives what Layers gives, to the bit, and leaves no tensor', (_, create) => {
  const network = create();
  network.setWeights(network.getWeights().map(({ shape, size }, at) => tf.tensor(numbers(size, at), shape)));
  const run = runnerOf(network);
  for (const rows of [1, 7]) {
    const features = numbers(rows * FEATURES, 99);
    const expected = network.predict(tf.tensor2d(features, [rows, FEATURES])).dataSync();
    const before = tf.memory().numTensors;
    expect([run(features, rows), tf.memory().numTensors]).toEqual([expected, before]);
  }
  expect(run(new Float32Array(0), 0)).toHaveLength(0);
});
