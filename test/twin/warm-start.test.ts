import { createRandom } from '../../netcode/random.js';
import { FeatureExtractor } from '../../spg/twin/features/extractor.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { hasUnseen } from '../../spg/twin/history/unseen.js';
import { weightOffsets } from '../../spg/twin/layers/network-shape.js';
import { SimdNetwork } from '../../spg/twin/layers/simd-network.js';
import { planNetworks } from '../../spg/twin/networks-by-aim.js';
import { writeScenes } from '../../spg/twin/scenes.js';
import { measureFeatures } from '../../spg/twin/training/feature-set.js';
import { extendProfile } from '../../spg/twin/training/warm-start/earlier-model.js';
import { planWarmStart } from '../../spg/twin/training/warm-start/warm-start.js';
import { hopGame } from '../support/synthetic-games.js';

const { layout, rows } = hopGame({ matches: 1, ticks: 200, players: 4 });
const [MOVE, BUILD] = [4, 6];
const profileOf = (moves, builds, spacing = 1) => ({
  spacing,
  teleportSpeed: 20,
  vocabularies: [[], [], [], [], moves, [], builds],
});
const outline = profileOf(['run', 'rise', 'fall', 'crouch', 'stand'], ['light', 'heavy']);
const earlier = { name: 'old', manifest: { outline } };
const extended = extendProfile(
  earlier,
  profileOf(['dash', ...outline.vocabularies[MOVE]], ['giant', 'heavy']),
);

function samplePointsOf(format) {
  const match = new MatchTracks(format);
  for (const { player, tick, cells } of rows) match.add(player, tick, cells);
  return match.tracks.flatMap((track) =>
    [20, 70, 130, 199].map((row) => ({ track, row, match: match.tracks })),
  );
}

test('new categories go after the old ones, and those that the new play lacks are unseen to its detector', () => {
  expect(extended.vocabularies[BUILD]).toEqual(['light', 'heavy', 'giant']);
  const format = new RowFormat(layout, extended);
  const isUnseen = (build) => {
    const match = new MatchTracks(format);
    match.add('p', 0, rows[0].cells.with(BUILD, build));
    return hasUnseen(format, match.tracks[0], 0);
  };
  expect(['light', 'heavy', 'giant', 'other', undefined].map(isUnseen)).toEqual([
    true,
    false,
    false,
    true,
    false,
  ]);
});

test('play whose rows are spaced otherwise is refused', () => {
  expect(() => extendProfile(earlier, profileOf([], [], 3))).toThrow(
    /^old: .* 1 ticks apart.* are 3\. Train without/,
  );
});

test.each([false, true])(
  'the networks answer as before for the categories that they knew (mirrored: %s)',
  (isMirrored) => {
    const formats = [outline, extended].map((profile) => new RowFormat(layout, profile));
    const view = {
      frame: { kind: 'world' },
      mirror: { axis: 0, sided: [0, MOVE] },
      places: [{ axis: 0, centre: 0, spread: 30 }],
      lags: formats[0].timing.lags,
      hasOthers: true,
    };
    const features = measureFeatures(formats[0], view, samplePointsOf(formats[0]));
    const planned = planNetworks(formats[0], features, 1000);
    const shapeOf = (networks, wanted) => networks.find(({ name }) => name === wanted).shape;
    const random = createRandom(1);
    const weights = Object.fromEntries(
      planned.map(({ name, shape }) => [
        name,
        new Float32Array(weightOffsets(shape).length).map(() => random() - 0.5),
      ]),
    );
    const manifest = {
      layout,
      outline,
      features,
      training: { rows: 1000 },
      motion: { shape: shapeOf(planned, 'motion') },
      drift: null,
      columns: [{ owner: 'be-ai', shape: shapeOf(planned, 'be-ai') }],
    };
    const warm = planWarmStart({ manifest, weights }, formats[1], samplePointsOf(formats[1]));

    const outputsOf = (format, set, shape, values) => {
      const extractor = new FeatureExtractor(format, set);
      const points = samplePointsOf(format);
      // A draw of 0.49 mirrors the sample, and hides nothing.
      const batch = extractor.extract(writeScenes(format, points), isMirrored ? () => 0.49 : undefined);
      const gaps = points.map(() => 1);
      return [...new SimdNetwork(shape, values, extractor.numbersAtZero).run(batch, gaps)];
    };
    const before = (name) => outputsOf(formats[0], features, shapeOf(planned, name), weights[name]);
    const after = (name) =>
      outputsOf(formats[1], warm.features, shapeOf(warm.networks, name), warm.earlier.weights[name]);
    expect(after('motion')).toEqual(before('motion'));
    // BE-AI's last output is now that of "dash".
    expect(after('be-ai').filter((_, at) => at % 7 !== 6)).toEqual(before('be-ai'));
    expect(warm.earlier.weights.drift).toBeUndefined();
  },
);
