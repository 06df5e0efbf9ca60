// Each of the predictor's optimizations must give the same result as the plain way.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { packagePath } from '../../aif/platform/paths.js';
import { createRandom } from '../../netcode/random.js';
import { generateKernel } from '../../scripts/generate-kernel.js';
import { compile } from '../../spg/twin/features/compile.js';
import { EgoScene } from '../../spg/twin/features/ego-scene.js';
import { Expression } from '../../spg/twin/features/expression.js';
import { numericFeatures } from '../../spg/twin/features/numbers.js';
import { tokenFeatures } from '../../spg/twin/features/tokens.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { nearestOtherOfEach, nearestOthers } from '../../spg/twin/history/neighbours.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { weightOffsets } from '../../spg/twin/layers/network-shape.js';
import { SimdNetwork } from '../../spg/twin/layers/simd-network.js';
import { windowSourcesOf, writeScenes } from '../../spg/twin/scenes.js';
import { SEEDED } from '../support/files.js';
import { LAYOUT } from './support.js';

test('the committed kernel is what its source compiles to', async () => {
  const { target, text } = await generateKernel();
  expect(readFileSync(packagePath(target), 'utf8')).toBe(text);
});

function plainForwardPass(shape, weights, row) {
  return weightOffsets(shape).layers.reduce(
    (values, { kernel, bias, outputs }, layer) =>
      Array.from({ length: outputs }, (_, output) =>
        values.reduce(
          (sum, value, input) =>
            sum + (layer > 0 ? Math.max(0, value) : value) * weights[kernel + input * outputs + output],
          weights[bias + output],
        ),
      ),
    row,
  );
}

test('the kernel computes a network of any widths, for any number of rows', () => {
  const widths = fc.array(fc.integer({ min: 1, max: 70 }), { minLength: 2, maxLength: 4 });
  fc.assert(
    fc.property(widths, fc.constantFrom(0, 1, 3, 65), fc.nat(), (widths, rows, seed) => {
      const random = createRandom(seed);
      const size = seed % 7;
      const shape = { vectors: 3, vectorSize: size, widths: [4 * size + widths[0], ...widths.slice(1)] };
      const weights = Float32Array.from({ length: weightOffsets(shape).length }, () => random() - 0.5);
      const inputs = Array.from({ length: rows }, (_, row) =>
        Array.from({ length: widths[0] }, () => (row === 1 || random() < 0.3 ? 0 : random() - 0.5)),
      );
      // The second embedding goes into the last bag twice. The other tokens are absent, and past the embeddings.
      const tokens = Float64Array.from(inputs.flatMap(() => [7, 7, -1, 12]));
      const embedding = weights.subarray(weights.length - 2 * size, weights.length - size);
      const bags = [...Array(3 * size).fill(0), ...embedding.map((value) => 2 * value)];
      const batch = { rows, numbers: Float64Array.from(inputs.flat()), tokens };
      const usual = Float64Array.from(inputs[0] ?? [], (value, at) => (at % 2) * value);
      const outputs = new SimdNetwork(shape, weights, usual).run(batch);
      const expected = inputs.flatMap((row) => plainForwardPass(shape, weights, [...bags, ...row]));
      expect(outputs).toHaveLength(expected.length);
      expect(Math.max(0, ...expected.map((value, at) => Math.abs(value - outputs[at])))).toBeLessThan(1e-4);
    }),
    { ...SEEDED, numRuns: 30 },
  );
});

const vocabularies = [[], [], [], [], [], [], [], ['1', '2'], []];
const format = new RowFormat(LAYOUT, { spacing: 2, teleportSpeed: 3, vocabularies });

/** Twenty players with skipped ticks, long absences, empty cells, ties and unseen categories. */
function crowd(seed) {
  const random = createRandom(seed);
  const match = new MatchTracks(format);
  const cells = Array.from({ length: 20 }, () => format.columns.map(() => 0));
  for (let tick = 0, step = 0; step < 90; step++, tick += random() < 0.01 ? 400 : 1)
    cells.forEach((row, player) => {
      for (const column of row.keys()) if (random() < 0.01 * player) row[column] = Math.floor(random() * 5);
      const sent = row.map((value) => (random() < 0.02 * (player % 3) ? undefined : value));
      if (random() < 1 - 0.2 * (player % 4)) match.add(`p${player}`, tick, sent);
    });
  const { tracks } = match;
  return tracks.flatMap((track) =>
    [1, 2, 30].map((back) => ({ track, row: track.length - back, match: tracks })),
  );
}

/** The same expression, whose searches look at every row. */
function withoutSkips(expression, seen = new Set()) {
  if (!(expression instanceof Expression) || seen.has(expression)) return expression;
  seen.add(expression);
  delete expression.node.skip;
  for (const part of Object.values(expression.node).flat()) withoutSkips(part, seen);
  return expression;
}

function compileFeatures(format, change = (expression) => expression) {
  const places = [{ axis: 0, centre: 2, spread: 1 }];
  const view = { frame: { kind: 'world' }, mirror: null, places, lags: format.timing.lags, hasOthers: true };
  const ego = new EgoScene(format, view);
  return compile(format, {
    numbers: [...numericFeatures(ego)].map(([, value]) => change(value)),
    tokens: [...tokenFeatures(ego)].map(({ index }) => change(index)),
  });
}

test.each([3, 1.5, null])(
  'with teleports from %s, features from tracks, from a message and from full searches are equal',
  (teleportSpeed) => {
    const modelFormat = new RowFormat(LAYOUT, { ...format.profile, teleportSpeed });
    const compute = compileFeatures(modelFormat);
    const computePlainly = compileFeatures(modelFormat, withoutSkips);
    for (let seed = 0; seed < 5; seed++) {
      const scenes = writeScenes(format, crowd(seed));
      const inPlace = compute(scenes);
      expect(windowSourcesOf(scenes)).toBeDefined();
      expect(compute({ ...scenes })).toEqual(inPlace);
      expect(computePlainly(scenes)).toEqual(inPlace);
      expect(windowSourcesOf(scenes)).toBeUndefined();
    }
  },
);

test('scenes do not change when rows are added and forgotten before they are read', () => {
  const match = new MatchTracks(format);
  const add = (tick) => ['a', 'b'].forEach((player) => match.add(player, tick, Array(9).fill(tick)));
  for (let tick = 0; tick < 10; tick++) add(tick);
  const [early, late] = [1, 2].map(() => writeScenes(format, [match.latest('a')]));
  const expected = { ...early };
  for (let tick = 10; tick < 2000; tick++) {
    add(tick);
    match.forget(tick);
  }
  expect({ ...late }).toEqual(expected);
});

test("a batch's nearest players are those of one search each", () => {
  const named = (point) => point && [point.track.player, point.row];
  for (let seed = 0; seed < 10; seed++) {
    const points = crowd(seed);
    const oneByOne = points.map((point) => nearestOthers(format, point, 1)[0]);
    expect(nearestOtherOfEach(format, points).map(named)).toEqual(oneByOne.map(named));
  }
});
