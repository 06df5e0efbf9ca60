import fc from 'fast-check';
import { ballTable, readBalls } from '../../games/pong/balls.js';
import {
  BALL_RANGE,
  centreOf,
  CONTACT_X,
  COURT,
  courtOf,
  opponentOf,
  PADDLE_RANGE,
} from '../../games/pong/court.js';
import pong from '../../games/pong/index.js';
import { Bindings } from '../../spg/game/controllers/bindings.js';
import { beginFrame, initialFrame, runEngine } from '../../spg/game/game.js';
import { DIGITAL_4_1, GAMEPAD, PADDLE } from '../../spg/game/index.js';
import { ENGINES } from '../../spg/game/layout.js';
import {
  applyChanges,
  column,
  emptyRows,
  pickRows,
  unpackOperations,
} from '../../spg/game/messages/frame.js';
import { SEEDED } from '../support/files.js';

const STILL = [0, 0, 0, 0];

function step(game, previous, inputOf) {
  const inputs = emptyRows(previous.inputs.ids, Object.keys(pong.layout.inputs));
  inputs.ids.forEach((player, row) =>
    inputOf(player, previous.tick + 1).forEach((value, at) => (inputs.columns[at].values[row] = value)),
  );
  const first = beginFrame(previous, inputs, 0);
  return ENGINES.reduce((frame, engine) => applyChanges(frame, runEngine(game, engine, frame)), first);
}

/** `ball` sets every court's ball in flight. */
function newMatch(players, ball) {
  const game = pong.create({ players, seed: 1 });
  const match = {
    game,
    frame: initialFrame(pong.layout, game, players),
    operations: [],
    /** With no input, bots play. */
    play(ticks, input) {
      for (let count = 0; count < ticks; count++) {
        match.frame = step(game, match.frame, input ? () => input : game.bots(match.frame));
        match.operations.push(...match.frame.operations);
      }
      return match;
    },
    values: (name) => [...column(match.frame.actors, name)],
    ball: () => readBalls(match.frame).at(-1),
  };
  if (ball)
    match.frame.objects = [
      ballTable(readBalls(match.frame).map((each) => ({ ...each, serveIn: 0, ...ball }))),
    ];
  return match;
}

function inputFrom({ controllerID }, readings) {
  const inputs = readings.map(([inputID, value]) => ({ inputID, values: [value] }));
  let input;
  new Bindings(pong).read(
    { blocks: [{ controllerID, playerIDs: [0], ticks: [0], inputs }] },
    (_, __, values) => {
      input = [...values];
    },
  );
  return input;
}

test('a paddle follows the axis at its top speed, and stops at the wall', () => {
  const match = newMatch(2);
  const axis = (value) => inputFrom(PADDLE, [[PADDLE.axis, value]]);
  expect(match.play(2, axis(-0.5)).values('y')[0]).toBe(-24);
  expect(match.play(20, axis(-0.5)).values('y')[0]).toBe(-135);
  expect(match.play(40, axis(1)).values('y')[0]).toBe(PADDLE_RANGE);
});

test.each([
  ['a key', DIGITAL_4_1, [DIGITAL_4_1.up, 1]],
  ['the left stick', GAMEPAD, [GAMEPAD.leftY, -0.4]],
  ['the direction pad', GAMEPAD, [17, 1]],
])('%s moves a paddle, which then stays until the axis takes over', (_, controller, reading) => {
  const match = newMatch(2).play(10, inputFrom(controller, [reading]));
  const [y] = match.values('y');
  expect(y).toBeLessThan(-50);
  expect(match.play(30, STILL).values('y')[0]).toBe(y);
  expect(match.play(30, [0.5, 0, 0, 0]).values('y')[0]).toBe(135);
});

test('a serve waits for its pause, then for Fire, and goes by itself after two seconds', () => {
  expect(newMatch(2).play(40, [0, 1, 0, 0]).ball().vx).toBe(0);
  expect(newMatch(2).play(41, [0, 1, 0, 0]).ball().vx).toBe(6);
  expect(newMatch(2).play(119, STILL).ball().vx).toBe(0);
  expect(newMatch(2).play(120, STILL).ball().vx).toBe(6);
});

test('a hit sends the ball back faster and at an angle, and rumbles a player but not the CPU', () => {
  const match = newMatch(3, { x: CONTACT_X - 5, y: 25, vx: 8, vy: 0 }).play(1, STILL);
  expect(readBalls(match.frame)[0]).toMatchObject({ vx: -8.5, vy: expect.closeTo(3.825), rally: 1 });
  expect(unpackOperations(match, 'hit').map(({ source }) => source)).toEqual([1, 3]);
  expect(unpackOperations(match, 'rumble')).toEqual([
    { source: 1, destination: 1, params: { strength: 8.5 / 16 } },
  ]);
});

test('no ball passes through a paddle, at any speed, on the farthest court', () => {
  const { game, frame } = newMatch(1000);
  const last = {
    ...frame,
    inputs: pickRows(frame.inputs, [998, 999]),
    actors: pickRows(frame.actors, [998, 999]),
  };
  const between = (min, max) => fc.double({ min, max, noNaN: true });
  fc.assert(
    fc.property(between(6, 16), between(0, 40), between(-49, 49), (vx, gap, y) => {
      const ball = { court: 499, x: CONTACT_X - gap, y, vx, vy: 0, serveIn: 0, rally: 0, points: 0 };
      let next = { ...last, objects: [ballTable([ball])] };
      for (let count = 0; count < 8; count++) next = step(game, next, () => STILL);
      expect(readBalls(next)[0].rally).toBe(1);
    }),
    SEEDED,
  );
});

test('a miss gives the opponent a point and the loser the serve, and the seventh wins', () => {
  const miss = { x: CONTACT_X - 5, y: 100, vx: 10, vy: 0 };
  const match = newMatch(2, miss).play(8, STILL);
  expect(match.values('score')).toEqual([1, 0]);
  expect(match.ball()).toMatchObject({ x: CONTACT_X, y: 0, vx: 0, points: 1 });
  const last = newMatch(2, miss);
  column(last.frame.actors, 'score').set([6, 4]);
  last.play(8, STILL);
  expect([last.values('score'), last.values('wins')]).toEqual([
    [0, 0],
    [1, 0],
  ]);
  expect(unpackOperations(last, 'win')).toMatchObject([{ source: 0, destination: 1 }]);
});

test('bots and the CPU keep up rallies, both sides score alike, and balls stay on their courts', () => {
  const match = newMatch(41);
  for (let count = 0; count < 300; count++) {
    const balls = readBalls(match.play(10).frame);
    expect(
      balls.filter(({ x, y }) => Math.abs(x) > COURT.halfWidth || Math.abs(y) > BALL_RANGE + 0.01),
    ).toEqual([]);
  }
  const [hits, points] = ['hit', 'point'].map((method) => unpackOperations(match, method));
  expect(new Set(hits.map(({ source }) => source)).size).toBe(42);
  expect(hits.length).toBeGreaterThan(4 * points.length);
  const left = points.filter(({ source }) => source % 2 === 0).length;
  expect(Math.min(left, points.length - left)).toBeGreaterThan(points.length / 4);
});

test.each([1, 2, 7, 1000])('with %i players, each has an opponent on their own court', (players) => {
  const match = newMatch(players).play(2);
  const x = match.values('x');
  expect([x.length, readBalls(match.frame).length]).toEqual([2 * Math.ceil(players / 2), x.length / 2]);
  const midpoints = x.map((each, id) => (each + x[opponentOf(id)]) / 2);
  expect(midpoints).toEqual(x.map((_, id) => centreOf(courtOf(id)).x));
});

test('a court plays the same when the other actors are missing, wholly or in part', () => {
  const match = newMatch(8);
  const rows = [1, 2, 3, 6];
  let part = {
    ...match.frame,
    inputs: pickRows(match.frame.inputs, rows),
    actors: pickRows(match.frame.actors, rows),
  };
  for (let count = 0; count < 2500; count++) {
    part = step(match.game, part, match.game.bots(match.frame));
    match.play(1);
  }
  expect(readBalls(part)[1]).toEqual(readBalls(match.frame)[1]);
  expect(readBalls(part)[1].points).toBeGreaterThan(0);
  expect(pickRows(part.actors, [1, 2])).toEqual(pickRows(match.frame.actors, [2, 3]));
  const ballValues = part.objects[0].columns.flatMap(({ values }) => [...values]);
  expect(ballValues.filter((value) => !Number.isFinite(value))).toEqual([]);
});
