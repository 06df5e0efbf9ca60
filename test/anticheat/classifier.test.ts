// The classifier's parts, on clips of a view that is still but for one turn.
import { createRandom } from '../../netcode/random.js';
import { aimMotionOf, strokeFeatures } from '../../spg/anticheat/classifier/aim-motion.js';
import { textureFeatures } from '../../spg/anticheat/classifier/aim-texture.js';
import { RegressionBuilder, regressionVote } from '../../spg/anticheat/classifier/logistic-regression.js';
import { WindowFeatures } from '../../spg/anticheat/classifier/window-features.js';
import { EvidenceFilter } from '../../spg/anticheat/evidence-filter.js';
import { measureCadence } from '../../spg/anticheat/training/cadence.js';
import { chooseFeatures } from '../../spg/anticheat/training/feature-settings.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { prepareDataset } from '../../spg/twin/training/data/prepare.js';
import { RowSampler } from '../../spg/twin/training/data/row-sampler.js';
import { folderWith } from '../support/files.js';
import { range } from '../support/workflows.js';

/** Six players with two clips each, of `rows` rows. Gives the chosen settings, and the windows of one first clip. */
async function windowsOfClip(rows) {
  const random = createRandom(1);
  const lines = range(6).flatMap((player) =>
    range(2 * rows).map((row) => {
      const tick = row + 90_000 * Math.floor(row / rows);
      return [player, player, tick, random().toFixed(3), ((row + random()) % 360).toFixed(3)].join();
    }),
  );
  const state = { pitch: { kind: 'number' }, yaw: { kind: 'angle', period: 360, engine: 'behaviour' } };
  const recording = await openRecording(
    folderWith({
      'recording.json': { tickRate: 64, inputs: {}, state },
      'play.csv': ['match,player,tick,pitch,yaw', ...lines].join('\n'),
    }),
  );
  const dataset = await prepareDataset(recording, { seed: 1, onWarning: () => {} });
  await recording.close();
  const format = new RowFormat(recording.layout, dataset.profile);
  const points = new RowSampler([...dataset.training, ...dataset.validation]).evenSample(2000);
  const filter = new EvidenceFilter(format, measureCadence(format, points));
  const settings = chooseFeatures(filter, points);
  const features = new WindowFeatures(filter, settings);
  const { track, match } = points[0];
  const windows = [];
  for (let from = 0; from < rows;) {
    const window = filter.rangeFrom(track, match, from, features.ticks);
    windows.push(features.extract(window));
    from = window.to;
  }
  return { settings, weights: windows.map((window) => window?.weight.toFixed(1)) };
}

test('a short clip is one window, and the aim is found though pitch is a plain number', async () =>
  expect(await windowsOfClip(300)).toMatchObject({
    settings: { clipTicks: 300, aim: { columns: [1, 0] } },
    weights: ['1.0'],
  }));

test('the last three rows of a long clip are judged with the play before them', async () =>
  expect(await windowsOfClip(387)).toMatchObject({ settings: { clipTicks: 384 }, weights: ['1.0', '1.0'] }));

test('long stretches of play are no clips', async () =>
  expect((await windowsOfClip(1024)).settings.clipTicks).toBeUndefined());

test('a stroke has its length, its rise and fall, and its overshoot', () => {
  const yaw = [0, 0, 2, 6, 8, 4, 0, 0, -1, -1, 0, 0];
  const motion = aimMotionOf([yaw, yaw.map(() => 0)]);
  const [peak, length, , rise, fall, , , , , back, on] = strokeFeatures(motion, { from: 0, to: 12 });
  expect({ peak, length, rise, fall, back, on }).toEqual({
    peak: 8,
    length: 20,
    rise: 2,
    fall: 1,
    back: 0.1,
    on: 0,
  });
});

test("moves in whole counts of a mouse are told from a program's", () => {
  const random = createRandom(3);
  const counts = range(200).map(() => 12 * random() - 6);
  const shareOnGrid = (moves) => textureFeatures(aimMotionOf([moves]), [moves])[0];
  expect(shareOnGrid(counts.map((count) => 0.037 * Math.round(count)))).toBe(1);
  expect(shareOnGrid(counts.map((count) => 0.037 * count))).toBeLessThan(0.5);
});

test('the regression adds up many weak features, and a wild or missing one changes little', () => {
  const random = createRandom(4);
  const sample = (isLabelled) => Float32Array.from(range(100), () => random() + 0.12 * Number(isLabelled));
  const labels = range(300).map((at) => at % 2 === 0);
  const builder = new RegressionBuilder(labels.map(sample), labels);
  const terms = JSON.parse(JSON.stringify(builder.build(Float64Array.from(labels, () => 1))));
  const isWrong = (isLabelled) =>
    regressionVote(terms, sample(isLabelled).with(0, 1e30).with(1, NaN)) > 0.5 !== isLabelled;
  expect(labels.filter(isWrong).length).toBeLessThan(25);
});
