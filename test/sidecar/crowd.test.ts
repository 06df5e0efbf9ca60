// What a replica does differently when it has many players, and that its replies stay the same.
import { deserialize, serialize } from 'node:v8';
import fc from 'fast-check';
import { openResource } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { openDetector } from '../../spg/anticheat/open-detector.js';
import { numberText } from '../../spg/sidecar/handler/number-text.js';
import { PATH_STEPS } from '../../spg/sidecar/handler/paths.js';
import { Scorer } from '../../spg/sidecar/score/scorer.js';
import { servedGame } from '../../spg/sidecar/served-game.js';
import { openTwinModel } from '../../spg/twin/model-files/model.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { SEEDED } from '../support/files.js';
import { hopGame } from '../support/synthetic-games.js';
import { range } from '../support/workflows.js';
import { LAYOUT, newHandler, requestsOf, row, textOf, tick } from './support.js';

const TICK_MS = 1000 / 60;
const game = hopGame({ matches: 1, ticks: 2000, players: 2, seed: 2 });
const { layout } = game;
const PLAY = requestsOf(game).map(({ players }) => players);
const crowd = (count) => range(count).map((at) => row(`c${at}`, at));
const sceneCount = ({ questions }) => questions.reduce((sum, { players }) => sum + players.length, 0);

let detector, model, twin;
beforeAll(async () => {
  const folder = await openResource(packagePath('test/fixtures/released/v1/detector'));
  detector = await openDetector(folder, { layout });
  model = await openTwinModel(folder, { layout });
  twin = await InlineTwin.open(folder, layout);
});
afterAll(() => [detector.twin, twin].forEach((each) => each.close()));

describe('a silence', () => {
  test('takes one scene for many steps, in one batch or in several', () => {
    const { batch } = newHandler();
    batch([tick('crowd', 0, crowd(9)), ...[0, 3].map((at) => tick('m', at, [row('a', at)]))]);
    const ticks = range(PATH_STEPS + 1, 2).map((step) => 3 * step);
    const batches = [ticks.slice(0, 4), ...ticks.slice(4).map((at) => [at])].map((some) =>
      batch(some.map((at) => tick('m', at))),
    );
    expect(batches.map(sceneCount)).toEqual([1, ...Array(PATH_STEPS - 4).fill(0), 1]);
    expect(
      batches.flatMap(({ replies }) => replies.map(({ predictions }) => predictions[0].state.x)),
    ).toEqual(ticks);
  });

  test('is asked about again if an AI AIM did not answer, and after a second', () => {
    const { handler, batch } = newHandler();
    batch([tick('crowd', 0, crowd(9)), tick('m', 0, [row('a', 0)])]);
    const { open } = handler.begin({ batch: 'b', texts: [textOf(tick('m', 1))], waitedMs: [0] }, 0);
    handler.finish(open, [
      { ...servedGame(LAYOUT).classic.predict(open.questions[0]), unanswered: ['pe-ai'] },
    ]);
    expect([0, 1000, 1001].map((nowMs, at) => sceneCount(batch([tick('m', 2 + at)], { nowMs })))).toEqual([
      1, 0, 1,
    ]);
  });

  test("gets the networks' same predictions as with a scene for each request, whatever comes meanwhile", () => {
    const step = fc.record({
      stride: fc.constantFrom(1, 1, 1, 1, 2, 5),
      silent: fc.constantFrom(0, 0, 0, 0, 0, 1, undefined),
      lateBy: fc.constantFrom(0, 0, 0, 1, 3, 6),
      ahead: fc.constantFrom(0, 0, 1, [1, 3]),
      left: fc.constantFrom(...Array(20).fill(undefined), ['p2']),
      endsBatch: fc.boolean(),
    });
    const scenes = [0, 0];
    const check = (steps) => {
      let now = 20;
      const batches = [
        [
          ...range(now).map((at) => tick('m', at, PLAY[at].slice(0, at < 17 ? 2 : 1))),
          tick('m', now, PLAY[now].slice(0, 1)),
        ],
      ];
      for (const { stride, silent, lateBy, ahead, left, endsBatch } of steps) {
        now += stride;
        const rows = PLAY[now].filter((_, at) => at !== silent);
        const late = lateBy > 0 ? [{ ...PLAY[now - lateBy][1], tick: now - lateBy }] : [];
        batches.at(-1).push(tick('m', now, [...late, ...rows], { ahead, left }));
        if (endsBatch) batches.push([]);
      }
      const [alone, crowded] = [0, 9].map((others, run) => {
        const { handler, batch } = newHandler({ layout, model });
        batch([
          tick(
            'crowd',
            0,
            crowd(others).map(({ player }) => ({ player })),
          ),
        ]);
        return batches.flatMap((requests) => {
          const { open } = handler.begin(
            { batch: '', texts: requests.map(textOf), waitedMs: requests.map(() => 0) },
            0,
          );
          scenes[run] += sceneCount(open);
          return handler.finish(open, open.questions.map(twin.predict)).texts;
        });
      });
      expect(crowded).toEqual(alone);
    };
    fc.assert(fc.property(fc.array(step, { minLength: 20, maxLength: 40 }), check), {
      ...SEEDED,
      numRuns: 40,
    });
    expect(scenes[1]).toBeLessThan(0.9 * scenes[0]);
  });
});

test('a number in a reply is within 1e-7, is the same 32-bit float, and has no digits that a float lacks', () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.float({ noNaN: true }), fc.double({ min: -1e6, max: 1e6, noNaN: true })),
      (value) => {
        const read = JSON.parse(numberText(value));
        if (!Number.isFinite(value)) return read === null;
        return Math.abs(read - value) <= 1e-7 && Math.fround(read) === Math.fround(value);
      },
    ),
    SEEDED,
  );
  expect([0.1, -1.1, 0.000123, 3e-30].map((value) => numberText(Math.fround(value)))).toEqual([
    '0.1',
    '-1.1',
    '0.000123',
    '3e-30',
  ]);
});

test("the rows' hash changes with a match, a player, a tick, a value or its column", () => {
  const rows = [
    tick('m', 1, [row('a', 1)]),
    tick('n', 1, [row('a', 1)]),
    tick('m', 1, [row('b', 1)]),
    tick('m', 2, [row('a', 1)]),
    tick('m', 1, [row('a', -1)]),
    ...[{ x: 0, y: 1 }, { x: 1 }, { x: 1, move: 'Run' }, { x: 1, move: true }].map((state) =>
      tick('m', 1, [{ player: 'a', state }]),
    ),
  ];
  expect(new Set(rows.map((request) => newHandler().batch([request]).tally.hash)).size).toBe(rows.length);
});

describe('an audit with more players than its budget', () => {
  const MATCHES = range(8).map((at) => `m${at}`);
  /** In the match m3, p1 presses jump at every other tick. */
  function playAll(ticks, { waitedMs = 0, budget = 4 } = {}) {
    const { batch } = newHandler({ layout, model, auditSettings: { detector, policy: 'report', budget } });
    return range(ticks).map((at) => {
      const [first, second] = PLAY[at];
      const cheat = { ...first, inputs: { ...first.inputs, jump: at % 2 } };
      const requests = MATCHES.map((match) =>
        tick(match, at, [match === 'm3' ? cheat : first, second], { want: [] }),
      );
      return batch(requests, { id: `b${at}`, nowMs: at * TICK_MS, waitedMs });
    });
  }

  test('judges its share, a block at a time, and still flags the cheat', () => {
    const batches = playAll(2000);
    const judged = batches.map(({ judgedRows }) => judgedRows);
    expect(judged.reduce((sum, rows) => sum + rows) / (2000 * 16)).toBeCloseTo(4 / 16, 1);
    expect(Math.max(...judged)).toBe(detector.filter.blockTicks);
    expect(batches.flatMap(({ verdicts }) => verdicts)).toMatchObject([
      { match: 'm3', player: 'p1', flagged: true },
    ]);
  });
});

describe('a crowded replica that is behind', () => {
  const players = (at) => range(40).map((index) => ({ ...PLAY[at][0], player: index }));

  test('judges nobody, unless the budget covers everyone', () => {
    const judgedRows = (budget, waitedMs) => {
      const { batch } = newHandler({ layout, model, auditSettings: { detector, policy: 'report', budget } });
      return range(70).some((at) => batch([tick('m', at, players(at))], { waitedMs }).judgedRows > 0);
    };
    expect([judgedRows(32, 8), judgedRows(32, 9), judgedRows(40, 9)]).toEqual([true, false, true]);
  });

  test('predicts only the missing players of a server that will not wait', () => {
    const { ask } = newHandler();
    ask(tick('m', 0, crowd(40)));
    const predicted = (more, waitedMs) =>
      ask(tick('m', 1, [row('c0', 1)], { want: ['c0', 'c1'], ahead: 1, ...more }), { waitedMs }).predictions
        .length;
    expect([predicted({ timeoutMs: 1000 }, 8), predicted({ timeoutMs: 1000 }, 9), predicted({}, 9)]).toEqual([
      2, 1, 2,
    ]);
  });

  test('scores no gap, where it would otherwise score a few, and counts the rest as skipped', () => {
    const scoreOf = (waitedMs) => {
      const served = servedGame(LAYOUT);
      const reports = [];
      const ask = (scenes) => scorer.receive(served.classic.predict(scenes));
      const scorer = new Scorer(served, 1, { ask, report: (scores) => reports.push(scores) });
      const { batch } = newHandler({ onScoreInput: (input) => scorer.add(input) });
      // One more player comes back from a silence at each tick from 2 on.
      for (const at of range(29)) {
        batch(
          [
            tick(
              'm',
              at,
              crowd(40).filter((_, index) => at === 0 || index !== at),
              { want: [] },
            ),
          ],
          { waitedMs },
        );
        scorer.proceed();
      }
      return reports.map(({ gaps, counts }) => [gaps.length, counts[0]?.skipped ?? 0]);
    };
    expect(scoreOf(0)).toEqual([
      [1, 0],
      [1, 12],
      [1, 12],
    ]);
    expect(scoreOf(9)).toEqual([
      [0, 1],
      [0, 13],
      [0, 13],
    ]);
  });
});

test("a snapshot keeps the rows of a layout whose order is not the model's", () => {
  const reversed = { ...layout, state: Object.fromEntries(Object.entries(layout.state).reverse()) };
  const [first, second] = range(2).map(() => newHandler({ layout: reversed, model }));
  first.batch(range(20).map((at) => tick('m', at, PLAY[at])));
  second.handler.restore(deserialize(serialize(first.handler.snapshot())));
  const expected = first.ask(tick('m', 22));
  expect([expected.predictions.length, second.ask(tick('m', 22))]).toEqual([2, expected]);
});

test('a checkpoint of many matches lacks only recent rows, and no player, departure, round or end', () => {
  const matches = range(40).map((at) => `m${at}`);
  const first = newHandler();
  const play = (at) => matches.map((match) => tick(match, at, [row('a', at), row('b', at)]));
  for (const at of range(200)) first.batch(play(at), { nowMs: at * TICK_MS });
  const changes = [
    tick('m0', 200, [row('c', 200)]),
    tick('m1', 200, [], { left: ['b'] }),
    tick('m2', 0, [row('z', 0)], { round: 2 }),
    { version: 1, type: 'end', match: 'm3' },
  ];
  first.batch(changes, { nowMs: 200 * TICK_MS });
  const second = newHandler();
  second.handler.restore(deserialize(serialize(first.handler.checkpoint())));
  const { replies } = second.batch(
    matches.map((match) => (match === 'm2' ? tick(match, 1, [], { round: 2 }) : tick(match, 201))),
    { nowMs: 201 * TICK_MS },
  );
  const playersOf = ({ isNew, predictions }) =>
    isNew ? 'new' : predictions.map(({ player }) => player).join('');
  expect(replies.slice(0, 5).map(playersOf)).toEqual(['abc', 'a', 'z', 'new', 'ab']);
  const predictions = replies.slice(4).flatMap((reply) => reply.predictions);
  expect(predictions.map(({ state }) => state.x)).toEqual(Array(72).fill(201));
  const gaps = predictions.map(({ gap }) => gap);
  expect(new Set(gaps).size).toBeGreaterThan(5);
  expect(Math.max(...gaps)).toBeLessThan(70);
});
