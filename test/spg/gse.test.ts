import fc from 'fast-check';
import { GapScorer } from '../../spg/evaluation/scoring/gaps.js';
import { runEngine } from '../../spg/game/game.js';
import { column, Origin } from '../../spg/game/messages/frame.js';
import { FrameHistory } from '../../spg/game/messages/history.js';
import { TickLoop } from '../../spg/server/gse/tick-loop.js';
import { SEEDED } from '../support/files.js';
import { ALONE, answer, finish, inputRows, layout, newMatch, tick } from '../support/match.js';
import { range } from '../support/workflows.js';

/** The input that the first player's tick was simulated with: its origin, its age and its values. */
const usedInput = ({ state: { frame } }) => [
  frame.inputs.origins[0],
  frame.inputs.ages[0],
  ...frame.inputs.columns.map(({ values }) => values[0]),
];

describe('missing input', () => {
  test('is repeated with no twin, never with Fire, and is neutral after 30 ticks', () => {
    const { play } = newMatch({ place: ALONE });
    expect(usedInput(play([0.5, -1, 1]))).toEqual([Origin.real, 0, 0.5, -1, 1]);
    const gap = range(32).map(() => usedInput(play()));
    expect(gap).toEqual(
      range(32, 1).map((age) =>
        age <= 30 ? [Origin.repeated, age, 0.5, -1, 0] : [Origin.neutral, age, 0, 0, 0],
      ),
    );
  });

  test('comes from the twin for 30 ticks, made legal, while real input always wins', () => {
    const match = newMatch({ place: ALONE });
    const next = (input) =>
      answer(match, { moveX: -7, moveY: 0.25, fire: 1 }) && usedInput(match.play(input));
    expect(next([1, 0, 0])).toEqual([Origin.real, 0, 1, 0, 0]);
    expect(range(30).map(() => next())).toEqual(
      range(30, 1).map((age) => [Origin.twinInput, age, -1, 0.25, 0]),
    );
    expect(next()).toEqual([Origin.neutral, 31, 0, 0, 0]);
  });

  test('is repeated when GSp is of an earlier gap, or is not finite', () => {
    const match = newMatch({ place: ALONE });
    match.play([0, 0, 0]);
    answer(match, { moveX: -1 });
    match.play([1, 0, 0]);
    const stale = match.play();
    answer(match, { moveX: NaN });
    expect([stale, match.play()].map((result) => [result.hadPrediction, usedInput(result)])).toEqual([
      [false, [Origin.repeated, 1, 1, 0, 0]],
      [false, [Origin.repeated, 2, 1, 0, 0]],
    ]);
  });

  test('is requested once for a gap, again on newer input, and never from the tick that is predicted', () => {
    const match = newMatch({ players: 2 });
    const requested = () =>
      answer(match).map(({ players, ticks, wanted, own }) => [
        players,
        [...ticks],
        wanted,
        own.columns[0].values[0],
      ]);
    for (const tick of range(9)) match.gse.receiveInput(1, tick, [0, 0, 0]);
    match.gse.receiveInput(0, 1, [0.5, 0, 0]);
    match.play([0.25, 0, 0]);
    expect(requested()).toEqual([]);
    match.play();
    expect(requested()).toEqual([[['0'], [1], ['moveX', 'moveY', 'fire'], 0.5]]);
    expect(range(3).flatMap(() => match.play() && requested())).toEqual([]);
    match.gse.receiveInput(0, 3, [0.75, 0, 0]);
    match.gse.receiveInput(0, 7, [1, 0, 0]);
    expect(usedInput(match.play())).toEqual([Origin.repeated, 2, 0.75, 0, 0]);
    expect(requested()).toMatchObject([[['0'], [3], {}, 0.75]]);
  });

  test('is requested again when no answer has come for ten ticks', () => {
    const { play, gse } = newMatch({ place: ALONE });
    play([1, 0, 0]);
    const counts = range(25).map(() => {
      const count = gse.twinRequests().length;
      play();
      return count;
    });
    expect(range(25).filter((at) => counts[at] > 0)).toEqual([0, 10, 20]);
  });

  test("with correction=state takes the twin's motion, and leaves health and score to the rules", () => {
    const match = newMatch({ place: { ...ALONE, health: [50] }, correction: 'state' });
    match.play([1, 0, 0]);
    const x = match.value('x');
    answer(match, { x: -10, vx: -3, aimY: 1, health: 100, score: 9 });
    expect(match.play().state.frame.actors.origins[0]).toBe(Origin.twinState);
    expect(['x', 'vx', 'aimY', 'health', 'score'].map((name) => match.value(name))).toEqual([
      x - 10,
      -3,
      1,
      50.125,
      0,
    ]);
  });
});

test('with correction=state, the jump that the twin expects of a respawn never moves a player', () => {
  const dead = newMatch({ place: { ...ALONE, alive: [0], respawnIn: [3] }, correction: 'state' });
  dead.play([0, 0, 0]);
  answer(dead, { x: 20 });
  const positions = range(10).map(() => dead.play() && dead.value('x'));
  expect([dead.value('alive'), positions.at(-1)]).toEqual([1, positions[4]]);

  const living = newMatch({ place: ALONE, correction: 'state', longestStep: 10 });
  living.play([0, 0, 0]);
  answer(living, { x: 20 });
  expect([usedInput(living.play())[0], living.value('x')]).toEqual([Origin.twinInput, 2000]);
});

describe('late input', () => {
  test.each(['input', 'state'])(
    'inside the window leaves the match as if it had been on time, with correction=%s',
    (correction) => {
      const stick = fc.integer({ min: -4, max: 4 }).map((quarters) => quarters / 4);
      const plays = fc.array(fc.record({ input: fc.tuple(stick, stick, fc.nat(1)), lateBy: fc.nat(8) }), {
        minLength: 1,
        maxLength: 30,
      });
      const check = (list) => {
        const place = { x: [2000, 2100], y: [2000, 2000] };
        const prompt = newMatch({ place });
        const late = newMatch({ place, correction });
        const all = [...list, ...Array(8).fill({ input: [0, 0, 0], lateBy: 0 })];
        all.forEach(({ input }, now) => {
          prompt.play(input);
          all.forEach((sent, at) => at + sent.lateBy <= now && late.gse.receiveInput(0, at, sent.input));
          answer(late, { moveX: 1, moveY: 1, x: 5 });
          late.play();
        });
        expect({ ...late.gse.latest, revision: 0 }).toEqual(prompt.gse.latest);
      };
      fc.assert(fc.property(plays, check), { ...SEEDED, numRuns: 40 });
    },
  );

  test('makes a revision, which uses the stored predictions for what is still missing', () => {
    const match = newMatch({ place: ALONE });
    const { play, gse } = match;
    play([0, 0, 0]);
    answer(match, { moveX: 0.5 });
    const history = new FrameHistory(8);
    range(2).forEach(() => history.add(play().state));
    gse.receiveInput(0, 1, [-1, 0, 0]);
    const changed = history.add(play([0, 0, 0]).state).map((tick) => history.at(tick));
    expect(changed.map((each) => [each.tick, each.revision, column(each.inputs, 'moveX')[0]])).toEqual([
      [1, 1, -1],
      [2, 1, 0.5],
      [3, 1, 0],
    ]);
    gse.receiveInput(0, 1, [1, 0, 0]);
    expect(play([0, 0, 0]).state.revisions).toEqual([]);
  });

  test('past the window changes no tick, and is still the last input', () => {
    const { play, gse } = newMatch({ place: ALONE, rollbackTicks: 2 });
    range(4).forEach(() => play());
    gse.receiveInput(0, 1, [0.5, 0, 0]);
    const result = play();
    expect([result.state.revisions, result.state.confirmedTick, usedInput(result)]).toEqual([
      [],
      2,
      [Origin.repeated, 3, 0.5, 0, 0],
    ]);
  });

  test.each([
    [10, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]],
    [40, []],
  ])(
    'is still applied if %i ticks overtake its rollback, or given up past 30',
    (overtaking, revisedTicks) => {
      const { gse, game, play } = newMatch({ place: ALONE, rollbackTicks: 2 });
      play();
      gse.receiveInput(0, 0, [1, 0, 0]);
      const rollback = gse.rollBack();
      const step = rollback.next();
      const confirmed = range(overtaking).map(() => play([0, 0, 0]).state.confirmedTick);
      finish(rollback, game, step);
      const { revisions, confirmedTick } = play([0, 0, 0]).state;
      expect([confirmed[9], revisions.map((frame) => frame.tick), confirmedTick]).toEqual([
        -1,
        revisedTicks,
        overtaking - 1,
      ]);
    },
  );

  test("at the window's edge is applied although a tick goes first", () => {
    const { gse, game, play } = newMatch({ place: ALONE, rollbackTicks: 1 });
    play();
    gse.receiveInput(0, 0, [1, 0, 0]);
    expect(finish(gse.advance(), game).state.confirmedTick).toBe(-1);
    expect(play().state.revisions.map((frame) => frame.tick)).toEqual([0, 1]);
  });

  test('that comes while the engines are at work on its tick is not lost', () => {
    const { gse, game } = newMatch({ place: ALONE });
    const simulation = gse.advance();
    const step = simulation.next();
    gse.receiveInput(0, 0, [1, 0, 0]);
    finish(simulation, game, step);
    expect(tick(gse, game).state.revisions.map(({ inputs }) => inputs.origins[0])).toEqual([Origin.real]);
  });
});

test("in a scene, the neighbour's missing input repeats their last, however long ago that was", () => {
  const match = newMatch({ players: 2 });
  for (const tick of range(40)) match.play([0, 0, 0], tick < 15 ? [0.5, 0, 0] : undefined);
  const [{ players, nearest }] = answer(match);
  const start = players.indexOf('0') * nearest.length;
  expect([...nearest.columns[0].values.subarray(start, start + nearest.length)]).toEqual(Array(16).fill(0.5));
});

test('the loop asks BE, PE and RE in turn, ignores answers to other requests, and lets a due tick overtake a rollback', () => {
  const { gse, game } = newMatch({ place: ALONE });
  const open = [];
  const events = [];
  const loop = new TickLoop(gse, {
    sendRequest: (request) => open.push(request),
    publish: ({ state }) => events.push(`GS${state.frame.tick}`),
  });
  const serve = () => {
    for (let request = open.pop(); request; request = open.pop()) {
      const changes = runEngine(game, request.engine, request.frame);
      loop.receiveAnswer(request.engine, { ...changes, revision: 99 });
      expect(open).toEqual([]);
      events.push(request.engine[0] + request.frame.tick);
      loop.receiveAnswer(request.engine, changes);
    }
  };
  loop.runUpTo(0);
  serve();
  gse.receiveInput(0, 0, [1, 0, 0]);
  loop.runUpTo(0);
  loop.runUpTo(2);
  serve();
  expect(events.join(' ')).toBe('b0 p0 r0 GS0 b0 b1 p1 r1 GS1 b2 p2 r2 GS2 p0 r0 b1 p1 r1 b2 p2 r2');
  expect(tick(gse, game).state.revisions.map((frame) => frame.tick)).toEqual([0, 1, 2]);
});

describe('the score of a gap', () => {
  /** At top speed to the right, the player lets go just as a gap of `length` ticks begins. The twin says `guess`. */
  function score(length, { guess, state, ...options }) {
    const match = newMatch({ place: { ...ALONE, vx: [4] }, ...options });
    const { play, game } = match;
    const history = new FrameHistory(40);
    const scorer = new GapScorer(layout, game, history);
    for (const isLost of [false, false, ...Array(length).fill(true), false]) {
      answer(match, { moveX: guess, ...state });
      const result = play(isLost ? undefined : [1, 0, 0]);
      history.add(result.state);
      scorer.add(result.state.frame, inputRows([isLost ? 0 : 1, 0, 0]), result.repeatLast);
    }
    return scorer.scores();
  }

  test('is the distance from where the true input leads, for each method', () => {
    // The truth coasts 3.2 and then 2.56. Repeating goes 4 a tick, and half a stick goes half-way between.
    const { total, byGapLength } = score(2, { guess: 0.5 });
    const repeated = (0.8 + 2.24) / 2;
    const near = (value) => expect.closeTo(value, 3);
    expect(total).toEqual({
      gaps: 1,
      scoredTicks: 2,
      meanError: {
        twin: near(repeated / 2),
        repeatLast: near(repeated),
        deadReckoning: near(repeated),
        hold: near((3.2 + 5.76) / 2),
      },
    });
    expect(byGapLength.map(({ gaps }) => gaps)).toEqual([1, 0, 0, 0, 0]);
  });

  test('follows the state, and not the input, with correction=state', () => {
    const { meanError } = score(2, { guess: 0, correction: 'state', state: { x: 1 } }).total;
    expect(meanError.twin).toBeCloseTo((2.2 + 3.76) / 2, 3);
  });

  test("covers a gap's first 30 ticks", () => {
    expect(score(45, { guess: 0 }).byGapLength.at(-1)).toMatchObject({
      fromTicks: 31,
      gaps: 1,
      scoredTicks: 30,
      meanError: { twin: 0 },
    });
  });
});

test('input that came while the GSE was ten seconds behind is there when it catches up', () => {
  const { gse, play } = newMatch({ place: ALONE });
  for (const at of range(600)) gse.receiveInput(0, at, [0, 0, 0]);
  expect(range(600).flatMap(() => [...play().repeatLast.ids])).toEqual([]);
});

test.each([
  ['always 4 ticks late', 2, 4, () => true, 12],
  ['late a tenth of the time', 2, 4, (tick) => tick % 50 < 5, 100],
  ['always 1 tick late', 2, 1, () => true, 100],
  ['always 3 ticks late, with no buffer', 0, 3, () => true, 100],
])(
  'a player who is %s has as much input applied as the rollback budget allows',
  (_, bufferTicks, late, isLate, real) => {
    const match = newMatch({ place: ALONE, bufferTicks });
    const origins = new Map();
    const history = new FrameHistory(10);
    for (let tick = 0; tick < 420; tick++) {
      if (tick >= late) match.gse.receiveInput(0, tick - late, [0, 0, 0]);
      for (const changed of history.add(match.play(isLate(tick) ? undefined : [0, 0, 0]).state))
        origins.set(changed, history.at(changed).inputs.origins[0]);
    }
    const percentApplied = (from) =>
      range(100, from).filter((tick) => origins.get(tick) === Origin.real).length;
    expect(percentApplied(0)).toBe(100);
    expect(percentApplied(300)).toBeGreaterThanOrEqual(real - 1);
    expect(percentApplied(300)).toBeLessThanOrEqual(real + 1);
  },
);

test("input over the rollback budget is left out of another player's rollback, and is still what gets repeated", () => {
  const match = newMatch({ players: 2 });
  let state;
  for (let tick = 0; tick <= 400; tick++) {
    if (tick >= 4) match.gse.receiveInput(0, tick - 4, [(tick - 4) / 512, 0, 0]);
    if (tick === 400) match.gse.receiveInput(1, 393, [0, 0, 0]);
    ({ state } = match.play(undefined, tick === 393 ? undefined : [0, 0, 0]));
  }
  const applied = state.revisions.filter(({ inputs }) => inputs.ids.includes(0));
  expect(state.revisions).toHaveLength(7);
  expect(applied.length).toBeLessThanOrEqual(1);
  expect(state.frame.inputs.columns[0].values[0]).toBe(396 / 512);
});
