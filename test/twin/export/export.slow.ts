import { readFileSync } from 'node:fs';
import { TensorProto_DataType as DataType } from 'onnx-buf';
import { packagePath } from '../../../aif/platform/paths.js';
import { classicMethods } from '../../../spg/twin/classic/dead-reckoning.js';
import { embeddingsOf } from '../../../spg/twin/export/embeddings.js';
import { readModel } from '../../../spg/twin/export/export-twin.js';
import { parseOnnx, readTwin } from '../../../spg/twin/export/read-twin.js';
import { writeSmallTwin } from '../../../spg/twin/export/small-twin.js';
import { writeTwin } from '../../../spg/twin/export/write-twin.js';
import { MatchTracks } from '../../../spg/twin/history/match-tracks.js';
import { createPredictors } from '../../../spg/twin/layers/create-predictors.js';
import { gapsForEach } from '../../../spg/twin/scenes.js';
import { InlineTwin } from '../../../spg/twin/twin.js';
import { folderWith } from '../../support/files.js';
import { train } from '../../support/spg.js';
import { driveGame, hopGame, syntheticGame } from '../../support/synthetic-games.js';
import { differences, inputsOf, openGraph } from './support.js';

/** No ticks, a horizon, gaps between two, the longest, and gaps beyond it. */
const GAPS = [0, 1, 5, 12, 50, 60, 61, 200];
const FAR = 3e8;
const SENTIS = readFileSync(packagePath('test/fixtures/sentis-operators.txt'), 'utf8').replace(/^#.*/gm, '');

function movedFarAway({ layout, rows }) {
  const moved = rows.map((row) => ({ ...row, cells: row.cells.with(2, row.cells[2] + FAR) }));
  return syntheticGame(layout, moved);
}

function withoutPositions({ layout, rows }) {
  const { x, y, ...state } = layout.state;
  return syntheticGame(
    { ...layout, state },
    rows.map((row) => ({ ...row, cells: row.cells.toSpliced(2, 2) })),
  );
}

const GAMES = {
  hop: hopGame,
  drive: driveGame,
  far: (options) => movedFarAway(hopGame({ ticks: 1100, ...options })),
  placeless: (options) => withoutPositions(hopGame(options)),
};
const twins = {};

beforeAll(async () => {
  for (const [name, game] of Object.entries(GAMES)) {
    const { model } = await train(
      game({ matches: 8 }).write(folderWith()),
      '--no-detector',
      '--samples',
      '20000',
    );
    twins[name] = await readModel(model);
  }
}, 600_000);

/** Uses every network, whether or not it beat the classic method in so short a training. */
function allLearned({ manifest, ...twin }) {
  const changed = structuredClone(manifest);
  for (const gap of changed.motion?.gaps ?? []) gap.method = 'learned';
  for (const column of [changed.drift ?? [], changed.columns].flat().flatMap(({ columns }) => columns))
    column.learnedError = -1;
  return { ...twin, manifest: changed };
}

/** What a file and the twin that it was written from give for another match, in the order of the file's outputs. */
async function bothAnswers({ manifest, weights }, file, game, isRaw = false) {
  const twin = new InlineTwin(
    { layout: manifest.layout, measured: manifest },
    createPredictors(manifest, weights),
  );
  const { format } = twin;
  const match = new MatchTracks(format);
  for (const { player, tick, cells } of game({ matches: 1, ticks: 300, seed: 2 }).rows)
    match.add(
      player,
      tick,
      cells.map((cell) => (cell === 'crouch' && tick > 150 ? 'unseen' : cell)),
    );
  const points = match.tracks
    .flatMap((track) =>
      Array.from({ length: track.length }, (_, row) => ({ track, row, match: match.tracks })),
    )
    .filter(({ track, row }) => row < 4 || row % 3 === 0 || Math.abs(track.ticks[row] - 153) < 8);
  const wanted = format.columns.map(({ name }) => name);
  const scenes = twin.scenes(points, { gaps: gapsForEach(points.length, GAPS), wanted });
  const inputs = inputsOf(format, scenes, file.metadata, isRaw);
  const actual = await (await openGraph(file.bytes))(inputs);
  const answer = twin.predict(scenes);
  twin.close();

  const valueAt = ({ name, kind, at: column }, at) => {
    const scene = Math.floor(at / GAPS.length);
    const { values, categories } = answer.columns.find((series) => series.name === name);
    if (kind === 'position')
      return values[at] + (isRaw ? answer.place[format.axes.indexOf(column)].values[scene] : 0);
    if (kind !== 'category') return values[at];
    const known = file.metadata.columns[column].categories.indexOf(categories[values[at]]);
    return known >= 0
      ? known
      : inputs.rows.data[scene * manifest.windowRows * (1 + wanted.length) + 1 + column];
  };
  const flat = (columns) => [...scenes.gaps.keys()].flatMap((at) => columns.map((spec) => valueAt(spec, at)));
  const position = flat(format.axes.map((axis) => format.columns[axis]));
  return { actual, expected: { position, radius: answer.radii, columns: flat(format.columns) } };
}

function expectAgreement({ actual, expected }) {
  expect(differences(actual.position ?? [], expected.position, 1e-3)).toEqual([]);
  expect(differences(actual.radius ?? [], expected.radius, 1e-3)).toEqual([]);
  // Where two classes or two steps of a stick are as likely, rounding may pick either.
  expect(differences(actual.columns, expected.columns, 1e-3).length / expected.columns.length).toBeLessThan(
    3e-4,
  );
}

describe('an exported file', () => {
  test.each(Object.keys(GAMES))('gives what the twin gives, for the game %s', async (name) => {
    for (const twin of [twins[name], allLearned(twins[name])])
      expectAgreement(await bothAnswers(twin, writeTwin(twin), GAMES[name]));
  });

  test("takes the game's own positions, with an origin of zero", async () => {
    const twin = allLearned(twins.hop);
    expectAgreement(await bothAnswers(twin, writeTwin(twin), hopGame, true));
  });

  test('has a centre only where the map is far from zero', () => {
    expect(writeTwin(twins.hop).metadata.centre).toEqual([0, 0]);
    expect(writeTwin(twins.far).metadata.centre).toEqual([expect.closeTo(FAR, -2), 0]);
  });

  /** Each range of gaps gets another method. */
  function withEveryMethod() {
    const twin = allLearned(twins.drive);
    const heading = { column: 'heading', projection: 'sin' };
    const sources = [{ axis: 'x', column: 'speed', scale: 1, heading }];
    twin.manifest.tuning.velocity = { sources, gain: 0.9, halfLifeTicks: 1e6 };
    const methods = ['learned', ...classicMethods(twin.manifest.tuning)];
    const [first] = twin.manifest.motion.gaps;
    twin.manifest.motion.gaps = methods.map((method, at) => ({ ...first, method, ahead: GAPS[at + 1] }));
    return twin;
  }

  test('falls back on each classic method where the model does', async () => {
    const twin = withEveryMethod();
    expectAgreement(await bothAnswers(twin, writeTwin(twin), driveGame));
  });

  test('keeps to what Sentis loads: opset 13, its operators, 32-bit floats and no subgraph', () => {
    for (const twin of [withEveryMethod(), allLearned(twins.hop), twins.placeless]) {
      const { graph, opsetImport } = parseOnnx(writeTwin(twin).bytes);
      expect(opsetImport.map(({ domain, version }) => [domain, version])).toEqual([['', 13n]]);
      expect(SENTIS.split(/\s+/)).toEqual(
        expect.arrayContaining([...new Set(graph.node.map(({ opType }) => opType))]),
      );
      expect(graph.node.flatMap(({ attribute }) => attribute).filter(({ g }) => g)).toEqual([]);
      const types = [...graph.input, ...graph.output].map(({ type }) => type.value.value.elemType);
      expect(new Set(types)).toEqual(new Set([DataType.FLOAT]));
      const stored = new Set(graph.initializer.map(({ dataType }) => dataType));
      expect(stored).toEqual(new Set([DataType.FLOAT, DataType.INT32, DataType.INT64]));
    }
  });

  test('reads back as the same weights, without the fingerprints of the training data', () => {
    const twin = allLearned(twins.drive);
    const { manifest, weights } = readTwin(writeTwin(twin).bytes);
    expect(manifest).toEqual({ ...twin.manifest, fingerprints: null });
    expect(Object.keys(weights).sort()).toEqual(Object.keys(twin.weights).sort());
    for (const [name, values] of Object.entries(weights))
      expect(differences(values, twin.weights[name], 0)).toEqual([]);
  });
});

test('a small file fits its limit by dropping the shortest embeddings, and gives what it reads back as', async () => {
  const twin = allLearned(twins.hop);
  const limit = writeSmallTwin(twin).bytes.length - 20_000;
  const file = writeSmallTwin(twin, limit);
  expect(file.bytes.length).toBeLessThan(limit);
  expect(file.bytes.length).toBeGreaterThan(limit - 200);

  const small = readTwin(file.bytes);
  expect(Object.keys(small.weights)).toEqual(['motion']);
  const lengthsIn = ({ weights }) =>
    embeddingsOf({ shape: twin.manifest.motion.shape, weights: weights.motion }).map(
      (each) => each.squaredLength,
    );
  const [before, after] = [twin, small].map(lengthsIn);
  const dropped = before.filter((length, at) => length !== after[at]);
  expect(Math.max(...dropped)).toBeLessThanOrEqual(Math.min(...after.filter((length) => length > 0)));
  expectAgreement(await bothAnswers(small, file, hopGame));
});
