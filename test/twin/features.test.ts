import { openRecording } from '../../spg/recordings/open-recording.js';
import { FeatureExtractor } from '../../spg/twin/features/extractor.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { writeScenes } from '../../spg/twin/scenes.js';
import { candidateViews } from '../../spg/twin/training/candidate-views.js';
import { loadDataset } from '../../spg/twin/training/data/dataset.js';
import { RowSampler } from '../../spg/twin/training/data/row-sampler.js';
import { measureFeatures } from '../../spg/twin/training/feature-set.js';
import { tuneClassic } from '../../spg/twin/training/tune-classic.js';
import { folderWith } from '../support/files.js';
import { driveGame, hopGame } from '../support/synthetic-games.js';

async function surveyed(game, options = {}) {
  const recording = await openRecording(game.write(folderWith()));
  const dataset = await loadDataset(recording, { seed: 1, ...options });
  await recording.close();
  const format = new RowFormat(game.layout, dataset.profile);
  const spots = new RowSampler(dataset.training).evenSample(3000);
  return { game, dataset, format, spots, views: candidateViews(format, spots) };
}

const featuresOf = (format, view, spots) =>
  new FeatureExtractor(format, measureFeatures(format, view, spots));

/** The mirror is drawn with a chance of a half, and all that training hides with less. */
function seen(features, spot, isMirrored = false) {
  const { numbers, tokens } = features.extract(
    writeScenes(features.format, [spot]),
    isMirrored ? () => 0.49 : undefined,
  );
  return [...numbers, ...tokens];
}

function lastOf(format, rows, player) {
  const match = new MatchTracks(format);
  for (const row of rows) match.add(row.player, row.tick, row.cells);
  return match.latest(player);
}

let hop;
let drive;
beforeAll(async () => {
  hop = await surveyed(hopGame({ matches: 8, ticks: 1100 }));
  drive = await surveyed(driveGame({ ticks: 1500 }));
});

describe('the survey of a game', () => {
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

  test('tells a teleport from the fastest move', () => {
    expect(drive.dataset.profile.teleportSpeed).toBeGreaterThan(2.5);
    expect(drive.dataset.profile.teleportSpeed).toBeLessThan(300 / 4);
  });

  test('damps dead reckoning where the game has drag', () => {
    expect(tuneClassic(hop.format, hop.spots.slice(0, 500)).damped.halfLifeTicks).toBeLessThan(60);
  });
});

describe('what is held out', () => {
  const tracksOf = (stretches) => new Set(stretches.map(({ track }) => track));

  test('is whole matches, or whole players where matches are few, or else the end of each', async () => {
    const { training, validation, heldOut } = hop.dataset;
    expect([heldOut, training.length, validation.length]).toEqual(['matches', 21, 3]);
    expect(new Set(validation.map(({ match }) => match)).size).toBe(1);
    const crowd = (await surveyed(hopGame({ matches: 1, players: 8, ticks: 100 }))).dataset;
    expect([crowd.heldOut, tracksOf(crowd.training).size, tracksOf(crowd.validation).size]).toEqual([
      'players',
      7,
      1,
    ]);
    const alone = (await surveyed(hopGame({ matches: 1, players: 1, ticks: 800 }))).dataset;
    expect([alone.heldOut, alone.training[0].to, alone.validation[0].from]).toEqual(['ends', 700, 700]);
  });

  test('comes from the matches that fit in memory', async () => {
    const { training, validation, rows } = (await surveyed(hop.game, { maxBytes: 1_000_000 })).dataset;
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
])('what the networks see of a %s', (_, source, frame) => {
  test('is the same live, with the past forgotten, as in a whole recording with its future', () => {
    const { game, format, spots, views } = source();
    const features = featuresOf(format, views[frame], spots);
    const rows = game.rows.filter(({ match }) => match === 'm001');
    const { match: whole } = lastOf(format, rows, 'p1');
    const live = new MatchTracks(format);
    const differing = [];
    for (const tick of new Set(rows.map((row) => row.tick))) {
      const now = rows.filter((row) => row.tick === tick);
      // In another order, which must not matter either.
      for (const { player, cells } of now.toReversed()) live.add(player, tick, cells);
      live.forget(tick);
      for (const { player } of now) {
        const { track } = live.latest(player);
        const own = whole.find((each) => each.player === player);
        const recorded = { track: own, row: own.ticks.indexOf(tick), match: whole };
        const values = seen(features, { track, row: track.length - 1, match: live.tracks });
        if (!values.every(Number.isFinite) || String(values) !== String(seen(features, recorded)))
          differing.push([player, tick]);
      }
    }
    expect(differing).toEqual([]);
    expect(live.latest('p1').track.ticks[0]).toBeGreaterThan(0);
  });
});

test('a driver is seen alike wherever they are, and whichever way the map is turned', async () => {
  const { game, format, spots, views } = await surveyed(drive.game);
  const features = featuresOf(format, { ...views[1], places: [] }, spots);
  const rows = game.rows.filter(
    ({ match, tick, cells }) => match === 'm001' && tick < 500 && !cells.includes(undefined),
  );
  const turned = rows.map(({ cells: [steer, boost, x, y, z, heading, ...rest], ...row }) => ({
    ...row,
    cells: [steer, boost, z + 100, y, -x, (heading + 90) % 360, ...rest],
  }));
  const [before, after] = [rows, turned].map((some) => seen(features, lastOf(format, some, 'p1')));
  expect(after).toEqual(before.map((value) => expect.closeTo(value, 1)));
});

test('a mirrored sample is what the mirrored play would give, but for its flag', () => {
  const { game, format, spots, views } = hop;
  const features = featuresOf(format, views[0], spots);
  const rows = game.rows.filter(({ match, tick }) => match === 'm001' && tick < 200);
  const flipped = rows.map(({ cells: [stick, jump, x, ...rest], ...row }) => ({
    ...row,
    cells: [-stick, jump, -x, ...rest],
  }));
  const [flag, ...mirrored] = seen(features, lastOf(format, rows, 'p1'), true);
  const [noFlag, ...real] = seen(features, lastOf(format, flipped, 'p1'));
  expect(mirrored).toEqual(real.map((value) => expect.closeTo(value, 5)));
  expect(flag).toBeGreaterThan(noFlag);
});
