import fc from 'fast-check';
import { deadReckon } from '../../netcode/index.js';
import { PredictionRunner } from '../../spg/evaluation/metrics/prediction-runner.js';
import { columnSpecs } from '../../spg/game/columns.js';
import { layoutDifference } from '../../spg/game/layout.js';
import { UNTUNED } from '../../spg/twin/classic/dead-reckoning.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { Prediction } from '../../spg/twin/prediction.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { SEEDED } from '../support/files.js';

const position = { kind: 'position' };
const layout = {
  tickRate: 20,
  inputs: { fire: { kind: 'digital', oneShot: true } },
  state: {
    x: position,
    y: position,
    aim: { kind: 'angle', period: 360, engine: 'physics' },
    move: { kind: 'category', engine: 'behaviour' },
  },
};

/** The classic methods, with rows stored as a model with this data profile would. */
function twinOf(profile = {}) {
  const vocabularies = [[], [], [], [], []];
  const measured = {
    outline: { spacing: 1, teleportSpeed: null, vocabularies, ...profile },
    tuning: UNTUNED,
  };
  return new InlineTwin({ layout, measured });
}

function historyOf(rows, twin = twinOf()) {
  const history = new MatchTracks(twin.format);
  for (const [tick, x, y = 0, aim = 0, move = 'run'] of rows) history.add('a', tick, [1, x, y, aim, move]);
  const sampleAt = (player, row = history.latest(player).row, tuning = UNTUNED) =>
    new PredictionRunner(twin, tuning).samples([{ ...history.latest(player), row }])[0];
  return { history, sampleAt };
}

function predicted(twin, history, gap, order = layout) {
  const wanted = twin.format.columns.map(({ name }) => name);
  return new Prediction(
    twin.predict(twin.scenes([history.latest('a')], { gaps: [gap], wanted })),
    columnSpecs(order),
  );
}

test('hold, linear and quadratic are the dead reckoning of the netcode library', () => {
  const step = fc.tuple(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 60, max: 500 }));
  fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 6 }), fc.nat(40), (steps, ahead) => {
      let [tick, x] = [-10, 0];
      const rows = steps.map(([ticks, speed]) => [(tick += ticks), (x += (ticks * speed) / 4)]);
      const updates = rows.map(([time, x]) => ({ time, position: [x, 0] }));
      ['hold', 'linear', 'quadratic'].forEach((method, order) => {
        const [x] = historyOf(rows).sampleAt('a').classicPosition(method, ahead);
        expect(x).toBeCloseTo(deadReckon(updates, tick + ahead, order)[0], 3);
      });
    }),
    SEEDED,
  );
});

test('a velocity can be taken over a minimum number of ticks', () => {
  const { sampleAt } = historyOf([
    [0, 0],
    [5, 10],
    [9, 10],
    [10, 20],
  ]);
  const over = (velocityTicks) =>
    sampleAt('a', 3, { ...UNTUNED, linear: { velocityTicks } }).classicPosition('linear', 1)[0];
  expect([1, 2, 8].map(over)).toEqual([30, 22, 22]);
});

test('an empty position is extrapolated from the last known one, axis by axis', () => {
  const sample = historyOf([
    [0, 0, 0],
    [1, 2, 1],
    [2, undefined, 2],
    [3, undefined, 4],
  ]).sampleAt('a');
  expect(sample.classicPosition('linear', 2)).toEqual([10, 8]);
  expect(
    historyOf([[0, undefined]])
      .sampleAt('a')
      .classicPosition('hold', 1),
  ).toBeUndefined();
});

test('a move across a long silence gives no velocity', () => {
  expect(
    historyOf([
      [0, 0],
      [50, 100],
    ])
      .sampleAt('a')
      .classicPosition('linear', 5),
  ).toEqual([100, 0]);
});

test('the truth is interpolated between rows, an angle the short way round, and ends where the player leaves', () => {
  const first = historyOf([
    [0, 0, 0, 350, 'run'],
    [4, 8, 4, 30, 'jump'],
    [60, 0],
  ]).sampleAt('a', 0);
  expect(first.trueCells(1)).toEqual([1, 2, 1, 360, 'run']);
  expect([4, 5, 61].map((ahead) => first.truePosition(ahead))).toEqual([[8, 4], undefined, undefined]);
});

test('with no model, inputs repeat except a one-shot, and a category never seen stays as it is', () => {
  const { history } = historyOf([
    [0, 0],
    [1, 3, 0, 90, 'Moonwalk'],
  ]);
  expect(predicted(twinOf(), history, 2).cells(0)).toEqual([0, 9, 0, 90, 'moonwalk']);
});

test('a row that is not the latest is refused, and a player who stays silent is dropped', () => {
  const { history, sampleAt } = historyOf([[5, 1]]);
  const { maxAhead, lookBack } = twinOf().format.timing;
  expect([5, 4].map((tick) => history.add('a', tick, [0, 9, 9, 0, 'run']))).toEqual([false, false]);
  history.forget(5 + maxAhead);
  expect(sampleAt('a').lastCells()).toEqual([1, 1, 0, 0, 'run']);
  history.forget(6 + maxAhead + lookBack);
  expect([history.tracks, history.latest('a')]).toEqual([[], undefined]);
});

test('a long match keeps a bounded history', () => {
  const match = new MatchTracks(twinOf().format);
  for (let tick = 0; tick < 5000; tick++) {
    match.add('a', tick, [0, tick, 0, 0, 'run']);
    match.add(`guest ${Math.floor(tick / 100)}`, tick, [0, 0, 0, 0, 'run']);
    match.forget(tick);
  }
  expect(match.tracks.reduce((rows, { ticks }) => rows + ticks.length, 0)).toBeLessThan(1500);
});

test("columns may be declared in another order than the model's, and in no other way", () => {
  const { x, y, aim, move } = layout.state;
  const shuffled = { ...layout, state: { move, y, aim, x } };
  const history = new MatchTracks(twinOf().format, shuffled);
  history.add('a', 0, [0, 'run', 10, 0, 1]);
  history.add('a', 1, [0, 'run', 20, 0, 2]);
  expect(predicted(twinOf(), history, 1, shuffled).estimate(0).position).toEqual([30, 3]);
  const against = (state) => layoutDifference(layout, { ...layout, state });
  expect([
    against(shuffled.state),
    against({ x, y, move }),
    against({ ...layout.state, aim: { ...aim, period: 256 } }),
  ]).toEqual([
    undefined,
    'state aim (angle of 360, physics) against no further column',
    'state aim (angle of 360, physics) against state aim (angle of 256, physics)',
  ]);
});
