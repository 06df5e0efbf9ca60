import fc from 'fast-check';
import { measureCost } from '../../spg/evaluation/metrics/cost.js';
import { renderEvaluationPage } from '../../spg/evaluation/report/page.js';
import { renderEvaluationText } from '../../spg/evaluation/report/text.js';
import { UnitSums } from '../../spg/evaluation/statistics/bootstrap.js';
import { QuantileHistogram } from '../../spg/evaluation/statistics/quantile-histogram.js';
import { guessUnit } from '../../spg/evaluation/statistics/units.js';
import { SEEDED } from '../support/files.js';
import { evaluated, offBy, PLANE, recordingOf, track } from './support.js';

/** x is 0, 1, 4, 9, 16, 25. */
const speedingUp = () =>
  recordingOf(
    {},
    track('m', 'a', 6, (tick) => [tick * tick, 0]),
  );
const means = ({ errors }) =>
  Object.fromEntries(Object.entries(errors).map(([name, { mean }]) => [name, mean]));

describe('position errors', () => {
  test('are those worked out by hand', async () => {
    const { gaps } = await evaluated(
      speedingUp(),
      { ahead: [2] },
      offBy(({ tick }) => [0.75 * tick, tick], 2.5),
    );
    // From ticks 0 to 3 the truth is 4, 9, 16, 25. Hold says 0, 1, 4, 9; linear 0, 3, 10, 19; quadratic 0, 3, 14, 23.
    // The twin is off by 0, 1.25, 2.5, 3.75.
    const reach = (30 / Math.LN2) * (1 - 2 ** (-2 / 30));
    expect(means(gaps[0])).toEqual({
      twin: 1.875,
      hold: 10,
      linear: 5.5,
      quadratic: 3.5,
      damped: expect.closeTo((40 - (1 + 3 + 5) * reach) / 4, 4),
    });
    expect(gaps).toMatchObject([
      {
        ahead: 2,
        ms: 200,
        moments: 4,
        method: 'learned',
        errors: { twin: { p95: 3.75 }, hold: { p95: 16 }, linear: { p95: 6 } },
        bestClassic: 'quadratic',
        ratioToLinear: { value: 1.875 / 5.5, interval: null },
        ratioToBestClassic: { value: 1.875 / 3.5 },
        radius: { coverage: { value: 0.75 }, mean: 2.5, median: 2.5 },
      },
    ]);
  });

  test('count only the chosen axes, while coverage counts all', async () => {
    const twin = offBy(() => [3, 4], 4.5);
    const { gaps, axes } = await evaluated(speedingUp(), { ahead: [1], axes: ['y'] }, twin);
    expect(axes).toEqual(['y']);
    expect(gaps[0]).toMatchObject({ errors: { twin: { mean: 4 } }, radius: { coverage: { value: 0 } } });
    expect(gaps[0]).toMatchObject({ ratioToLinear: null });
    await expect(evaluated(speedingUp(), { axes: ['w'] })).rejects.toThrow(
      /--axes: .* no position column "w"/,
    );
  });

  test('take the velocity of linear and quadratic, and of no other method, over the ticks asked for', async () => {
    const usual = await evaluated(speedingUp(), { ahead: [2] });
    const { gaps, tuning } = await evaluated(speedingUp(), { ahead: [2], velocityTicks: 2 });
    // The velocities are 0, 1, 2, 4, so linear says 0, 3, 8, 17.
    expect(means(gaps[0])).toMatchObject({ linear: 6.5, twin: 5.5, damped: means(usual.gaps[0]).damped });
    expect(tuning).toMatchObject({ linear: { velocityTicks: 2 }, damped: { velocityTicks: 1 } });
  });

  test('are taken between rows, and not across an absence or at an empty cell', async () => {
    const rows = [
      [0, 0],
      [2, 4],
      [100, 50],
      [101, undefined],
    ].map(([tick, x]) => ['m', 'a', tick, x, 0]);
    const { gaps } = await evaluated(recordingOf({}, rows), { ahead: [1] });
    expect(gaps[0]).toMatchObject({ moments: 1, errors: { hold: { mean: 2 } } });
  });

  test('have a 95th percentile within 0.4% of the exact one', () => {
    const values = fc.array(fc.float({ min: 2 ** -20, max: 2 ** 30, noNaN: true }), {
      minLength: 1,
      maxLength: 200,
    });
    fc.assert(
      fc.property(values, (all) => {
        const quantiles = new QuantileHistogram();
        all.forEach((value) => quantiles.add(value));
        const exact = all.toSorted((a, b) => a - b)[Math.ceil(0.95 * all.length) - 1];
        expect(quantiles.quantile(0.95)).toBeLessThanOrEqual(exact);
        expect(quantiles.quantile(0.95)).toBeGreaterThan(exact * 0.996);
      }),
      { ...SEEDED, numRuns: 40 },
    );
  });
});

describe('confidence intervals', () => {
  /** Player n moves n a tick. */
  const walkers = (idOf) =>
    recordingOf(
      {},
      [1, 2, 3, 4].flatMap((n) => track(`m${Math.ceil(n / 2)}`, idOf(n), 3, (tick) => [n * tick, 0])),
    );

  test('of a mean reach 1.96 standard errors each way, with units that share a group too', () => {
    // 200 units in 50 groups, whose means are 1 and -1 by turns.
    const sums = new UnitSums(2, 50);
    for (let unit = 0; unit < 200; unit++) {
      sums.of(unit)[0] += unit % 2 ? 1 : -1;
      sums.of(unit)[1]++;
    }
    const reach = 1.96 / Math.sqrt(50);
    expect(sums.bootstrap(1)(([sum, count]) => sum / count)).toEqual({
      value: 0,
      interval: [expect.closeTo(-reach, 1), expect.closeTo(reach, 1)],
    });
  });

  test('are paired for a ratio, and repeat from the seed', async () => {
    const folder = walkers((n) => `p${n}`);
    // Linear errs by a player's speed at their first row alone, and the twin by half of that.
    const twin = offBy((sample) => [sample.tick === 0 ? sample.truePosition(1)[0] / 2 : 0, 0]);
    const { gaps } = await evaluated(folder, { ahead: [1] }, twin);
    expect(gaps[0].ratioToLinear).toEqual({ value: 0.5, interval: [0.5, 0.5] });
    // Of 256 draws of four speeds, 5 have a mean under 1.5 and 15 one of 1.5 or less.
    expect(gaps[0].errors.hold).toMatchObject({ mean: 2.5, interval: [1.5, 3.5] });
    expect((await evaluated(folder, { ahead: [1] }, twin)).gaps).toEqual(gaps);
  });

  test('count an id once in all its matches, unless ids are seats', async () => {
    const [people, seats] = [walkers((n) => ['ann', 'bo', 'ann', 'cy'][n - 1]), walkers((n) => `p${n % 2}`)];
    const drawn = async (folder, unit?) => (await evaluated(folder, { ahead: [1], unit })).bootstrap;
    expect(await drawn(people)).toMatchObject({ unit: 'player', units: 3, tooFew: true });
    expect(await drawn(seats)).toMatchObject({ unit: 'seat', units: 4 });
    expect(await drawn(seats, 'player')).toMatchObject({ unit: 'player', units: 2 });
    expect(guessUnit([{ players: ['1', '2'] }, { players: ['1', '2', '3'] }])).toBe('seat');
    expect(guessUnit([{ players: ['1', '2'] }])).toBe('player');
  });
});

describe('the four AI AIMs', () => {
  const layout = {
    inputs: { stick: { kind: 'analogue' }, fire: { kind: 'digital', oneShot: true } },
    state: {
      ...PLANE,
      heading: { kind: 'angle', period: 360, engine: 'physics' },
      pose: { kind: 'category', engine: 'behaviour' },
      lives: { kind: 'number', engine: 'rules' },
      map: { kind: 'category' },
    },
  };
  const rows = [
    ['m', 'a', 0, 0, 1, 0, 0, 350, 'run', 3, 'hill'],
    ['m', 'a', 1, 1, 0, 0, 0, 10, 'run', 3, 'hill'],
    ['m', 'a', 2, 0.5, 1, 0, 0, 20, 'jump', undefined, 'hill'],
  ];
  const twin = () => ({ stick: 0.75, heading: 355, pose: 'jump', lives: 2 });

  test('are each compared with their own baseline, with the errors worked out by hand', async () => {
    const { aims } = await evaluated(recordingOf(layout, rows), { ahead: [1] }, twin);
    const stick = { name: 'stick', measure: 'mean absolute error', twin: 0.25, baseline: 0.75 };
    expect(aims).toMatchObject({
      'gse-ai': {
        baseline: 'repeat-last',
        ratio: { value: (1 / 3 + 1) / 2 },
        columns: [stick, { name: 'fire', measure: 'share wrong', twin: 0.5, baseline: 0.5 }],
      },
      'pe-ai': { columns: [{ name: 'heading', twin: 20, baseline: 15, gaps: [{ ahead: 1, twin: 20 }] }] },
      'be-ai': { baseline: 'no change', columns: [{ name: 'pose', twin: 0.5, baseline: 0.5, ratio: 1 }] },
      're-ai': { ratio: null, columns: [{ name: 'lives', moments: 1, twin: 1, baseline: 0, ratio: null }] },
    });
  });

  test('are measured on an even sample of rows', async () => {
    const state = { score: { kind: 'number', engine: 'rules' } };
    const folder = recordingOf(
      { state },
      track('m', 'a', 1000, (tick) => [tick * tick]),
    );
    const { sampledRows, aims } = await evaluated(folder, { ahead: [1], sampleRows: 4 });
    // Ticks 249, 499, 749 and 999, of which the last has no truth.
    expect(sampledRows).toBe(4);
    expect(aims['re-ai'].columns[0]).toMatchObject({ moments: 3, baseline: 2 * 499 + 1 });
  });
});

test('the cost is the median and the 99th percentile of the runs after the warm-up', () => {
  let [clockMs, calls] = [0, 0];
  // Of each 210 calls the first ten are slow, and three more take twice the usual time.
  const predict = ({ length }) => {
    const call = calls++ % 210;
    clockMs += (length / 8) * (call < 10 ? 50 : call < 13 ? 2 : 1);
  };
  const costs = measureCost(
    { format: { layout: { tickRate: 50 }, columns: [] }, scenes: (points) => points, predict },
    [{}],
    1,
    () => clockMs,
  );
  expect(costs.map(({ missingPlayers }) => missingPlayers)).toEqual([1, 8, 64]);
  expect(costs[1]).toMatchObject({
    runs: 200,
    medianMs: 1,
    p99Ms: 2,
    medianShareOfTick: 0.05,
    p99ShareOfTick: 0.1,
  });
});

test('example paths are at fixed percentiles among moving players, on the two axes of most movement', async () => {
  const state = { ...PLANE, z: { kind: 'position' } };
  const rows = [
    ...track('m', 'still', 500, () => [0, 0, 0]),
    ...track('m', 'walker', 102, (tick) => [2 * tick, tick % 2, -tick]),
  ];
  const twin = offBy(({ tick }) => [100 - tick, 0, 0]);
  const { examples } = await evaluated(recordingOf({ state }, rows), { ahead: [2] }, twin);
  expect(examples).toMatchObject({ ahead: 2, axes: ['x', 'z'], candidates: 100 });
  expect(examples.gaps.map(({ twinError }) => twinError)).toEqual([10, 30, 50, 70, 90, 99]);
  const [{ player, tick, past, truth, twin: path }] = examples.gaps;
  expect([player, tick]).toEqual(['walker', 90]);
  expect([past[0], truth.at(-1), path.at(-1)]).toEqual([
    { ahead: -1, position: [178, -89] },
    { ahead: 2, position: [184, -92] },
    { ahead: 2, position: [194, -92] },
  ]);
});

test.each([
  [
    'no positions',
    { state: { hp: { kind: 'number', engine: 'rules' } } },
    20,
    (tick) => [tick],
    /no position column/,
  ],
  ['context alone', { state: { map: { kind: 'category' } } }, 20, () => ['hill'], /cannot show whether/],
  ['one axis', { state: { x: PLANE.x } }, 20, (tick) => [tick * tick], /Distance on x,/],
  ['no inputs', {}, 20, (tick) => [tick, 0], /GSE-AI: inputs\nThe game has no such column/],
  ['a single row', {}, 1, () => [0, 0], /No row has a true position 1 and 5 ticks later/],
  ['one axis and one gap', { state: { x: PLANE.x } }, 4, (tick) => [tick * tick], /Distance on x,/],
  ['too few rows for one gap', {}, 3, (tick) => [tick, 0], /No row has a true position 5 ticks later/],
  ['nobody moving', {}, 20, () => [0.1, 0.2], /cannot show whether/],
  ['empty cells alone', {}, 20, () => [undefined, undefined], /cannot show whether/],
])('a recording with %s gives clear output and no NaN', async (_, layout, length, cellsAt, expectedText) => {
  const evaluation = await evaluated(recordingOf(layout, track('m', 'a', length, cellsAt)), {
    ahead: [1, 5],
  });
  expect(JSON.parse(JSON.stringify(evaluation))).toEqual(evaluation);
  expect(renderEvaluationText(evaluation)).toMatch(expectedText);
  expect(renderEvaluationText(evaluation) + renderEvaluationPage(evaluation)).not.toMatch(
    /NaN|Infinity|undefined|null/,
  );
});
