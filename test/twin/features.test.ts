import { openRecording } from '../../spg/recordings/open-recording.js';
import { DeadReckoning, UNTUNED } from '../../spg/twin/classic/dead-reckoning.js';
import { FeatureExtractor } from '../../spg/twin/features/extractor.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { writeScenes } from '../../spg/twin/scenes.js';
import { loadDataset } from '../../spg/twin/training/data/dataset.js';
import { RowSampler } from '../../spg/twin/training/data/row-sampler.js';
import { measureFeatures } from '../../spg/twin/training/feature-set.js';
import { tuneClassic } from '../../spg/twin/training/tune-classic.js';
import { candidateViews } from '../../spg/twin/training/views/candidate-views.js';
import { folderWith } from '../support/files.js';
import { driveGame, hopGame } from '../support/synthetic-games.js';

async function analyse(game, options = {}) {
  const recording = await openRecording(game.write(folderWith()));
  const dataset = await loadDataset(recording, { seed: 1, ...options });
  await recording.close();
  const format = new RowFormat(game.layout, dataset.profile);
  const samplePoints = new RowSampler(dataset.training).evenSample(3000);
  return { game, dataset, format, samplePoints, views: candidateViews(format, samplePoints) };
}

const extractorFor = (format, view, samplePoints) =>
  new FeatureExtractor(format, measureFeatures(format, view, samplePoints));

/** A draw of 0.49 mirrors the sample, whose chance is a half, and hides nothing, since those chances are lower. */
function featureValues(extractor, samplePoint, isMirrored = false) {
  const { numbers, tokens } = extractor.extract(
    writeScenes(extractor.format, [samplePoint]),
    isMirrored ? () => 0.49 : undefined,
  );
  return [...numbers, ...tokens];
}

function latestSamplePoint(format, rows, player) {
  const match = new MatchTracks(format);
  for (const row of rows) match.add(row.player, row.tick, row.cells);
  return match.latest(player);
}

let hop;
let drive;
beforeAll(async () => {
  hop = await analyse(hopGame({ matches: 8, ticks: 1100 }));
  drive = await analyse(driveGame({ ticks: 1500 }));
});

describe('the candidate views of a game', () => {
  test('finds a side view: left and right alike, by the stick, on one shared stage', () => {
    const [{ frame, mirror, places, hasOthers }] = hop.views;
    expect([frame.kind, mirror, hasOthers]).toEqual(['world', { axis: 0, sided: [0] }, true]);
    expect(places.map(({ axis, centre }) => [axis, centre === 0])).toContainEqual([0, true]);
  });

  test('finds the ground plane, a heading that is measured clockwise from z, and what steers', () => {
    const { frame, mirror, places } = drive.views[1];
    expect(frame).toEqual({ kind: 'heading', plane: [0, 2], column: 5, sign: -1, offset: Math.PI / 2 });
    expect(mirror).toEqual({ axis: 2, sided: [0, 5] });
    expect(places.map(({ axis }) => axis)).not.toContain(0);
  });

  test('puts the teleport speed above the fastest move', () => {
    expect(drive.dataset.profile.teleportSpeed).toBeGreaterThan(2.5);
    expect(drive.dataset.profile.teleportSpeed).toBeLessThan(300 / 4);
  });

  test('damps dead reckoning where the game has drag', () => {
    expect(tuneClassic(hop.format, hop.samplePoints.slice(0, 500)).damped.halfLifeTicks).toBeLessThan(60);
  });
});

describe('what is held out', () => {
  const tracksOf = (ranges) => new Set(ranges.map(({ track }) => track));

  test('is whole matches, or whole players where matches are few, or else the end of each', async () => {
    const { training, validation, heldOut } = hop.dataset;
    expect([heldOut, training.length, validation.length]).toEqual(['matches', 21, 3]);
    expect(new Set(validation.map(({ match }) => match)).size).toBe(1);
    const oneMatch = (await analyse(hopGame({ matches: 1, players: 8, ticks: 100 }))).dataset;
    expect([oneMatch.heldOut, tracksOf(oneMatch.training).size, tracksOf(oneMatch.validation).size]).toEqual([
      'players',
      7,
      1,
    ]);
    const alone = (await analyse(hopGame({ matches: 1, players: 1, ticks: 800 }))).dataset;
    expect([alone.heldOut, alone.training[0].to, alone.validation[0].from]).toEqual(['ends', 700, 700]);
  });

  test('comes from the matches that fit in memory', async () => {
    const { training, validation, rows } = (await analyse(hop.game, { maxBytes: 1_000_000 })).dataset;
    const bytes = [...tracksOf([...training, ...validation])].reduce(
      (sum, { ticks, cells }) => sum + ticks.byteLength + cells.byteLength,
      0,
    );
    expect(rows).toBeLessThan(hop.dataset.rows);
    expect(bytes / 1_000_000).toBeCloseTo(1, 2);
  });
});

describe.each([
  ['side view', () => hop, 0],
  ['driving game', () => drive, 1],
])('the feature vector of a %s', (_, source, frame) => {
  test('is the same live, with the past forgotten, as in a whole recording with its future', () => {
    const { game, format, samplePoints, views } = source();
    const extractor = extractorFor(format, views[frame], samplePoints);
    const rows = game.rows.filter(({ match }) => match === 'm001');
    const { match: whole } = latestSamplePoint(format, rows, 'p1');
    const live = new MatchTracks(format);
    const differing = [];
    for (const tick of new Set(rows.map((row) => row.tick))) {
      const now = rows.filter((row) => row.tick === tick);
      // The players are added in reverse order, which must not matter either.
      for (const { player, cells } of now.toReversed()) live.add(player, tick, cells);
      live.forget(tick);
      for (const { player } of now) {
        const { track } = live.latest(player);
        const own = whole.find((each) => each.player === player);
        const recorded = { track: own, row: own.ticks.indexOf(tick), match: whole };
        const values = featureValues(extractor, { track, row: track.length - 1, match: live.tracks });
        if (!values.every(Number.isFinite) || String(values) !== String(featureValues(extractor, recorded)))
          differing.push([player, tick]);
      }
    }
    expect(differing).toEqual([]);
    expect(live.latest('p1').track.ticks[0]).toBeGreaterThan(0);
  });
});

test('a driver has the same features wherever they are, and whichever way the map is turned', async () => {
  const { game, format, samplePoints, views } = await analyse(drive.game);
  const extractor = extractorFor(format, { ...views[1], places: [] }, samplePoints);
  const rows = game.rows.filter(
    ({ match, tick, cells }) => match === 'm001' && tick < 500 && !cells.includes(undefined),
  );
  const turned = rows.map(({ cells: [steer, boost, x, y, z, heading, ...rest], ...row }) => ({
    ...row,
    cells: [steer, boost, z + 100, y, -x, (heading + 90) % 360, ...rest],
  }));
  const [before, after] = [rows, turned].map((some) =>
    featureValues(extractor, latestSamplePoint(format, some, 'p1')),
  );
  expect(after).toEqual(before.map((value) => expect.closeTo(value, 1)));
});

test('a mirrored sample is what the mirrored play would give, but for its flag', () => {
  const { game, format, samplePoints, views } = hop;
  const extractor = extractorFor(format, views[0], samplePoints);
  const rows = game.rows.filter(({ match, tick }) => match === 'm001' && tick < 200);
  const flipped = rows.map(({ cells: [stick, jump, x, ...rest], ...row }) => ({
    ...row,
    cells: [-stick, jump, -x, ...rest],
  }));
  const [flag, ...mirrored] = featureValues(extractor, latestSamplePoint(format, rows, 'p1'), true);
  const [noFlag, ...real] = featureValues(extractor, latestSamplePoint(format, flipped, 'p1'));
  expect(mirrored).toEqual(real.map((value) => expect.closeTo(value, 5)));
  expect(flag).toBeGreaterThan(noFlag);
});

test('a model with text in place of an axis is refused before any code is compiled from it', () => {
  const view = { ...hop.views[0], places: [{ axis: '1 - 1', centre: 0, spread: 1 }] };
  const numbers = [{ name: 'has a place', mean: 0, spread: 1 }];
  expect(() => new FeatureExtractor(hop.format, { view, numbers, tables: [] })).toThrow(
    /has "1 - 1" where the index of an axis or a column belongs/,
  );
});

describe('a model with code in place of a number', () => {
  const code = 'globalThis.injected = 1';
  const posingAsExpression = { node: { kind: 'constant', value: code }, rows: [] };

  test('is refused if the code poses as an expression', () => {
    const numbers = [{ name: 'speed', mean: posingAsExpression, spread: 1 }];
    expect(() => new FeatureExtractor(hop.format, { view: hop.views[0], numbers, tables: [] })).toThrow(
      /twin\.json has \{"node".* where a number belongs/,
    );
  });

  /** The path of each number in a document. The items of a list are alike, so the first two stand for all. */
  function numberPaths(value, path = []) {
    if (typeof value === 'number') return [path];
    if (typeof value !== 'object' || value === null) return [];
    const entries = Object.entries(Array.isArray(value) ? value.slice(0, 2) : value);
    return entries.flatMap(([key, item]) => numberPaths(item, [...path, key]));
  }

  test('never gets that code compiled, whichever number it replaces', () => {
    const { format, samplePoints, views } = drive;
    const measured = measureFeatures(format, views[1], samplePoints.slice(0, 200));
    const features = { ...measured, numbers: measured.numbers.filter((_, at) => at % 4 === 1) };
    const model = { layout: format.layout, outline: format.profile, features, tuning: UNTUNED };
    const paths = numberPaths(model);
    expect(paths.length).toBeGreaterThan(30);
    // Source that holds this text cannot be compiled, so a leak shows even where the code would not have run.
    const text = `${code} @`;
    const leaks = [];
    for (const path of paths) {
      for (const value of [text, { node: { kind: 'constant', value: text }, rows: [] }]) {
        const damaged = JSON.parse(JSON.stringify(model));
        path.slice(0, -1).reduce((parent, key) => parent[key], damaged)[path.at(-1)] = value;
        try {
          const damagedFormat = new RowFormat(damaged.layout, damaged.outline);
          new FeatureExtractor(damagedFormat, damaged.features);
          new DeadReckoning(damagedFormat, damaged.tuning);
        } catch (error) {
          if (error.name === 'SyntaxError') leaks.push(path.join('.'));
        }
      }
    }
    expect(leaks).toEqual([]);
  });
});
