import { renderEvaluationPage } from '../../spg/evaluation/report/page.js';
import { renderEvaluationText } from '../../spg/evaluation/report/text.js';
import { findingOf } from '../../spg/evaluation/statistics/significance.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { computeFingerprints } from '../../spg/twin/model-files/fingerprints.js';
import { glide, TICK_RATE } from '../support/glide-game.js';
import { evaluated, offBy, PLANE, recordingOf, track } from './support.js';

const rowsOf = (seeds, length = 300, cellsOf = ({ x, y }) => [x, y]) =>
  seeds.flatMap((seed) => glide(seed, length).map((row) => ['m', `p${seed}`, row.tick, ...cellsOf(row)]));
const nearlyRight = offBy(() => [0.01, 0]);
const TEN = [...Array(10).keys()];

test('a finding needs a significant difference of at least 2%, and a larger margin with few players', () => {
  const among = (units, value, interval) => findingOf({ value, interval }, { units, isEnough: true });
  expect(among(10, 0.9, [0.8, 0.99])).toBe('better');
  expect(among(10, 0.9, [0.8, 1.01])).toBe('level');
  expect(among(10, 0.99, [0.985, 0.995])).toBe('level');
  expect(among(10, 1.1, [1.01, 1.2])).toBe('worse');
  expect(among(3, 0.9, [0.85, 0.95])).toBe('level');
  expect(among(3, 0.5, [0.45, 0.55])).toBe('better');
});

describe('the conclusion', () => {
  /** x is the tick squared. At a gap of 2, quadratic is off by 2 from the third row on, and at a gap of 1 by 1. */
  const speedingUp = () =>
    recordingOf(
      {},
      ['a', 'b', 'c'].flatMap((player) => track('m', player, 402, (tick) => [tick * tick, 0])),
    );

  test.each([
    ['helps', [1, 0], /At 2 ticks, its mean position error is 50% below .*\(quadratic\)/],
    ['helps', [0.002, 0], /99% below/],
    ['worse', [4.03, 0], /At 2 ticks, its mean position error is 100% above/],
    ['no-gain', [2, 0], /not clearly different/],
  ])('is "%s" for a twin off by %j, and ends the text', async (outcome, offset, reason) => {
    const evaluation = await evaluated(
      speedingUp(),
      { ahead: [2] },
      offBy(() => offset),
    );
    expect(evaluation.verdict.outcome).toBe(outcome);
    const last = renderEvaluationText(evaluation).split('\n\n').at(-1).replaceAll('\n', ' ');
    const { headline } = evaluation.verdict;
    expect(last.slice(0, headline.length)).toBe(headline);
    expect(last).toMatch(reason);
    expect(last).toMatch(/only 3 players/);
  });

  test('is "mixed" when gap lengths disagree', async () => {
    const { verdict } = await evaluated(
      speedingUp(),
      { ahead: [1, 2] },
      offBy(() => [1.5, 0]),
    );
    expect(verdict.outcome).toBe('mixed');
  });

  test.each([
    ['twelve rows', rowsOf([1], 12)],
    ['twelve rows each of ten players', rowsOf(TEN, 12)],
    ['two players', rowsOf([1, 2], 1000)],
    ['one player, and a trace of many', [...rowsOf([11], 1000), ...rowsOf(TEN, 5)]],
    ['players who hardly move', rowsOf(TEN, 300, ({ tick }) => [Math.min(tick, 3) ** 2, 0])],
  ])('is "unknown" on %s, even for a perfect twin', async (_, rows) => {
    const { verdict, gaps } = await evaluated(
      recordingOf({}, rows),
      { ahead: [1] },
      offBy(() => [0, 0]),
    );
    expect(gaps).toMatchObject([{ finding: 'level', evidence: { isEnough: false } }]);
    expect(verdict.outcome).toBe('unknown');
    expect(verdict.reasons[0]).toMatch(/needs 3 players, 30 seconds and 200 moments/);
  });

  test('takes no ratio to an error that is only the rounding of floats', async () => {
    const rows = TEN.flatMap((n) =>
      track('m', `p${n}`, 60, (tick) => [3e7 + 0.1 * tick, 0.3 * tick, 0.1, 0.3]),
    );
    const state = { ...PLANE, vx: { kind: 'number' }, vy: { kind: 'number' } };
    const { gaps, verdict } = await evaluated(
      recordingOf({ state }, rows),
      { ahead: [3] },
      offBy(() => [0, 0]),
    );
    expect(gaps).toMatchObject([{ bestClassic: 'velocity', ratioToBestClassic: null, finding: 'level' }]);
    expect(verdict.outcome).toBe('no-gain');
  });

  test('is "worse" where a classic method makes no error, and the twin does', async () => {
    const { gaps } = await evaluated(
      speedingUp(),
      { ahead: [1], axes: ['y'] },
      offBy(() => [0, 4]),
    );
    expect(gaps).toMatchObject([{ ratioToBestClassic: null, finding: 'worse' }]);
  });

  test('does not pass over a column that the twin alone gets wrong', async () => {
    const state = { score: { kind: 'number', engine: 'rules' }, lives: { kind: 'number', engine: 'rules' } };
    const rows = TEN.flatMap((n) => track('m', `p${n}`, 60, (tick) => [tick, 3]));
    const twin = ({ tick }, ahead) => ({ score: tick + ahead, lives: 2 });
    const { verdict } = await evaluated(recordingOf({ state }, rows), { ahead: [1] }, twin);
    expect(verdict.outcome).toBe('mixed');
    expect(verdict.reasons).toContain('It errs in lives, where the baseline never does.');
  });

  test('is against position plus velocity where the game logs that', async () => {
    const state = { ...PLANE, a: { kind: 'number' }, b: { kind: 'number' } };
    const rows = rowsOf([1, 2, 3, 4], 300, ({ x, y, vx, vy }) => [x, y, vx * TICK_RATE, vy * TICK_RATE]);
    const misses = rows.slice(0, -1).flatMap(([, player, , x, y, a, b], at) => {
      const [, next, , nextX, nextY] = rows[at + 1];
      return next === player ? Math.hypot(x + a / TICK_RATE - nextX, y + b / TICK_RATE - nextY) : [];
    });
    const mean = misses.reduce((sum, miss) => sum + miss) / misses.length;
    const evaluation = await evaluated(
      recordingOf({ state }, rows),
      { ahead: [1] },
      offBy(() => [1.1 * mean, 0]),
    );
    const [{ errors, ratioToLinear, bestClassic }] = evaluation.gaps;
    expect(errors.velocity.mean).toBeCloseTo(mean, 9);
    expect(ratioToLinear.value).toBeLessThan(0.95);
    expect(bestClassic).toMatch(/velocity/i);
    expect(evaluation.verdict.outcome).toBe('worse');
    for (const output of [renderEvaluationText(evaluation), renderEvaluationPage(evaluation)])
      expect(output).toMatch(/a\sfor\sx\sand\sb\sfor\sy[^]*Damped velocity/);
  });
});

describe('play that the model was trained on', () => {
  const trained = rowsOf([1, 2, 3, 4], 600);
  const format = new RowFormat({ tickRate: TICK_RATE, inputs: {}, state: PLANE });
  const history = new MatchTracks(format);
  for (const [, player, tick, ...cells] of trained) history.add(player, tick, cells);
  const model = { fingerprints: computeFingerprints(format, history.tracks) };
  const on = (rows) => evaluated(recordingOf({}, rows), { ahead: [2] }, nearlyRight, model);
  const changed = (change) =>
    trained.map(([match, player, tick, x, y]) => change({ match, player, tick, x, y }));

  test.each([
    ['as it was', trained],
    ['renamed', changed(({ player, tick, x, y }) => ['other', `${player}b`, tick + 5000, x, y])],
    [
      'with its ticks renumbered',
      changed(({ match, player, tick, x, y }) => [match, player, 2 * tick, x, y]),
    ],
    [
      'rounded',
      changed(({ match, player, tick, x, y }) => [match, player, tick, x.toFixed(2), y.toFixed(2)]),
    ],
    ['with every second row', trained.filter(([, , tick]) => tick % 2 === 1)],
    ['cut', trained.filter(([, , tick]) => tick >= 203 && tick < 403)],
    ['with rows missing', trained.filter(([, , tick]) => tick % 7 !== 3)],
  ])('cannot show a gain, %s', async (_, rows) => {
    const { verdict, trainedOn } = await on(rows);
    expect(trainedOn.rows).toBeGreaterThan(0.98 * rows.length);
    expect(verdict.outcome).toBe('unknown');
    expect(verdict.reasons[0]).toMatch(/^The model was trained on/);
  });

  test('is left out of a recording that has enough other play', async () => {
    const fresh = rowsOf([5, 6, 7, 8]);
    const [alone, mixed] = [await on(fresh), await on([...trained, ...fresh])];
    expect(alone).toMatchObject({ trainedOn: { rows: 0, leftOut: false }, verdict: { outcome: 'helps' } });
    expect(mixed).toMatchObject({
      trainedOn: { rows: 2400, leftOut: true },
      gaps: alone.gaps,
      verdict: alone.verdict,
    });
    expect(mixed.notes[0]).toMatch(/trained on 2,400 rows/);
  });

  test('is left out of a log that has since grown', async () => {
    const { trainedOn, gaps } = await on(rowsOf([1, 2, 3, 4], 900));
    expect(trainedOn).toEqual({ rows: 2400, leftOut: true });
    expect(gaps[0].moments).toBe(4 * 298);
  });
});

test('values that the model was not trained on are counted and named', async () => {
  const state = { ...PLANE, vehicle: { kind: 'category' } };
  const rows = rowsOf([1], 50, ({ tick, x, y }) => [x, y, tick < 20 ? 'car' : tick < 45 ? 'boat' : '<b>']);
  const outline = { spacing: 1, teleportSpeed: null, vocabularies: [[], [], ['car']] };
  const evaluation = await evaluated(recordingOf({ state }, rows), { ahead: [1] }, nearlyRight, { outline });
  expect(evaluation.unseen).toEqual([
    { column: 'vehicle', value: 'boat', rows: 25 },
    { column: 'vehicle', value: '<b>', rows: 5 },
  ]);
  expect(renderEvaluationText(evaluation)).toContain('"boat" in vehicle (25 rows)');
  expect(renderEvaluationPage(evaluation)).toMatch(/boat\S+ in vehicle \(25 rows\), \S+&(lt|#60);b/);
});

test('one outlier does not decide the errors, and is named', async () => {
  const on = (rows) => evaluated(recordingOf({}, rows), { ahead: [2] }, nearlyRight);
  const clean = await on(rowsOf([1]));
  const withOutlier = await on(
    rowsOf([1], 300, ({ tick, x, y }) => (tick === 150 ? [-9999, -9999] : [x, y])),
  );
  expect(withOutlier.gaps[0].errors.linear.mean).toBeCloseTo(clean.gaps[0].errors.linear.mean, 1);
  expect(withOutlier.notes.at(-1)).toMatch(/set aside "x", "y" in 1 row.*tick 150/);
});

test('errors and charts are the same 30 million units from zero', async () => {
  const at = (offset) =>
    evaluated(
      recordingOf(
        {},
        rowsOf([1], 300, ({ x, y }) => [x + offset, y - offset]),
      ),
      { ahead: [2] },
      nearlyRight,
    );
  const [near, far] = [await at(0), await at(3e7)];
  for (const [method, { mean }] of Object.entries(near.gaps[0].errors))
    expect(far.gaps[0].errors[method].mean).toBeCloseTo(mean, 6);
  expect(renderEvaluationPage(far)).toMatch(/x − (30,000|29,999),\d{3}/);
});
