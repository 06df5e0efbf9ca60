import fc from 'fast-check';
import { deadReckon } from '../../netcode/dead-reckoning.js';
import { createRandom } from '../../netcode/random.js';
import {
  bestClassic,
  classicMethods,
  DeadReckoning,
  UNTUNED,
} from '../../spg/twin/classic/dead-reckoning.js';
import { isVelocityName } from '../../spg/twin/classic/logged-velocity.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { Prediction } from '../../spg/twin/prediction.js';
import { writeScenes } from '../../spg/twin/scenes.js';
import { tuneClassic } from '../../spg/twin/training/tune-classic.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { SEEDED } from '../support/files.js';
import { glide, TICK_RATE } from '../support/glide-game.js';

const position = { kind: 'position' };
const number = { kind: 'number' };
const layoutOf = (others) => ({
  tickRate: TICK_RATE,
  inputs: {},
  state: { x: position, y: position, ...others },
});

/** A sample point for every row of one player, who has a row at each tick. */
function samplePointsOf(format, rows) {
  const history = new MatchTracks(format);
  rows.forEach((cells, tick) => history.add('a', tick, cells));
  return rows.map((_, row) => ({ ...history.latest('a'), row }));
}

describe('a teleport', () => {
  const tuning = {
    linear: { velocityTicks: 1 },
    quadratic: { velocityTicks: 1 },
    damped: { velocityTicks: 2, gain: 1, halfLifeTicks: 1e9 },
    velocity: { sources: [{ axis: 'x', column: 'v', scale: 1 }], gain: 1, halfLifeTicks: 1e9 },
  };
  const moving = classicMethods(tuning).filter((method) => method !== 'hold');

  /** Where each method puts the player four ticks on. The logger takes its velocity from the positions. */
  function predictedByMethod(xs, teleportSpeed = null) {
    const format = new RowFormat(layoutOf({ v: number }), {
      spacing: 1,
      teleportSpeed,
      vocabularies: [[], [], []],
    });
    const rows = xs.map((x, at) => [x, 0, x - xs[at - 1]]);
    const move = new DeadReckoning(format, tuning).forScenes(
      writeScenes(format, samplePointsOf(format, rows).slice(-1)),
    );
    return Object.fromEntries(moving.map((method) => [method, xs.at(-1) + move(method, 0, 0, 4)]));
  }
  const allAt = (x) => Object.fromEntries(moving.map((method) => [method, expect.closeTo(x, 5)]));

  describe.each([
    ['with no model', null],
    ['with a model that knows it by its speed', 3],
    ['with a model whose teleport speed is higher', 200],
  ])('is not taken for motion by any method, %s', (_, teleportSpeed) => {
    test.each([
      ['while walking', [9.5, 9.75, 90], 90],
      ['backwards', [9.5, 9.75, -90], -90],
      ['after lying still', [5, 5, 5, 5, 5, 90], 90],
      ['a row later', [9.25, 9.5, 9.75, 90, 90.25], 91.25],
      ['two rows later', [9.25, 9.5, 9.75, 90, 89.75, 89.5], 88.5],
      ['twice', [0, 0.25, 0.5, 70, 70.25, 70.5, 140], 140],
      ['twice in a row', [9.25, 9.5, 9.75, 50, 90], 90],
      ['a row after two in a row', [9.5, 9.75, 50, 90, 90.25], 91.25],
      ['out and back', [9.5, 9.75, -60, 10], 10],
      ['after an empty cell', [9.25, 9.5, 9.75, undefined, 90], 90],
    ])('%s', (_, xs, x) => {
      expect(predictedByMethod(xs, teleportSpeed)).toEqual(allAt(x));
    });
  });

  test.each([
    ['only two rows', [0, 5], 25],
    ['setting off', [0, 0, 0, 0, 0, 0, 1, 2, 3], 7],
    ['the third step of a dash', [9.5, 9.75, 10, 20, 30, 40], 80],
    ['a turn about', [0, 1, 2, 3, 2], -2],
    ['a first step after a rest, at a speed seen before', [0, 1, 2, 2, 2, 2, 2, 3], 7],
  ])('is not seen in %s', (_, xs, x) => {
    expect(predictedByMethod(xs)).toMatchObject({ linear: x, velocity: x });
  });

  test('is detected as the netcode library detects it, among any steps after a walk', () => {
    const format = new RowFormat(layoutOf({}));
    const reckoning = new DeadReckoning(format, UNTUNED);
    const steps = fc.array(fc.constantFrom(0, 0.25, -0.25, 40, 48, -40), { maxLength: 8 });
    const property = fc.property(steps, (later) => {
      let x = 0;
      const rows = [0, 0.25, 0.25, ...later].map((step) => [(x += step), 0]);
      const move = reckoning.forScenes(writeScenes(format, samplePointsOf(format, rows).slice(-1)));
      const updates = rows.map((position, time) => ({ time, position }));
      expect(x + move('linear', 0, 0, 1)).toBe(deadReckon(updates, rows.length, 1)[0]);
    });
    fc.assert(property, SEEDED);
  });

  test('is not seen in a first step at a speed that the model knows as ordinary', () => {
    expect(predictedByMethod([0, 0, 0, 0, 0, 0, 1], 12).linear).toBe(5);
  });
});

test('teleports do not tune linear dead reckoning', () => {
  const format = new RowFormat(layoutOf({}));
  const random = createRandom(1);
  let x = 0;
  let speed = 0;
  const rows = Array.from({ length: 1000 }, () => {
    speed += random() - 0.5;
    const teleport = random() < 0.01 ? 1e5 : 0;
    x += speed + teleport;
    return [x, 0];
  });
  expect(tuneClassic(format, samplePointsOf(format, rows)).linear).toEqual({ velocityTicks: 1 });
});

describe('training finds a logged velocity', () => {
  function findSources(others, cellsOf) {
    const format = new RowFormat(layoutOf(others));
    const rows = glide(1, 600).map((row) => [row.x, row.y, ...cellsOf(row)]);
    return tuneClassic(format, samplePointsOf(format, rows)).velocity?.sources;
  }

  test.each([
    ['a tick', 1, 1],
    ['a second', TICK_RATE, 1 / TICK_RATE],
    ['another scale, with the sign turned', -37, expect.closeTo(-1 / 37, 3)],
  ])('under misleading names, in units of %s', (_, factor, scale) => {
    const others = { vx: { ...number, engine: 'physics' }, ammo: number, q: number };
    expect(findSources(others, ({ vx, vy, tick }) => [vy * factor, tick % 30, vx * factor])).toEqual([
      { axis: 'x', column: 'q', scale },
      { axis: 'y', column: 'vx', scale },
    ]);
  });

  test('for one axis alone, among outliers and empty cells', () => {
    const cellAt = ({ tick, vy }) => (tick === 0 ? undefined : tick % 100 === 50 ? 99999 : vy);
    expect(findSources({ q: number }, (row) => [cellAt(row)])).toEqual([
      { axis: 'y', column: 'q', scale: 1 },
    ]);
  });

  test('in a speed and a heading', () => {
    const others = { a: { kind: 'angle', period: 360 }, s: number };
    expect(findSources(others, ({ heading, speed }) => [heading, speed * TICK_RATE])).toEqual([
      { axis: 'x', column: 's', scale: 0.1, heading: { column: 'a', projection: 'sin' } },
      { axis: 'y', column: 's', scale: 0.1, heading: { column: 'a', projection: 'cos' } },
    ]);
  });

  test('but not in a steady column that only fits together with the heading', () => {
    const layout = layoutOf({ a: { kind: 'angle', period: 360 }, health: number });
    const format = new RowFormat(layout);
    const rows = Array.from({ length: 300 }, (_, tick) => [
      -10 * Math.cos(tick / 10),
      10 * Math.sin(tick / 10),
      (tick * 18) / Math.PI,
      tick < 200 ? 20 : 19,
    ]);
    expect(tuneClassic(format, samplePointsOf(format, rows)).velocity).toBeNull();
  });

  test('but not in a column that is only named like one', () => {
    const others = { vx: number, vy: number, speed: number };
    expect(findSources(others, ({ tick, speed }) => [100, tick, speed])).toBeUndefined();
  });
});

describe('the second GSE', () => {
  const layout = layoutOf({ vel_x: number, vel_y: number });
  function predictPosition(rows, measured?) {
    const twin = new InlineTwin({ layout, measured });
    const scenes = twin.scenes(samplePointsOf(twin.format, rows).slice(-1), {
      gaps: [5],
      wanted: ['x', 'y'],
    });
    const answer = twin.predict(scenes);
    const { position, method } = new Prediction(answer, twin.format.columns).estimate(0);
    return { position, method, code: answer.methods[0] };
  }
  /** At one unit a tick along x, and then the last row logs a turn. */
  const turning = (factor, last = [0, factor]) =>
    Array.from({ length: 20 }, (_, tick) => [tick, 0, ...(tick < 19 ? [factor, 0] : last)]);

  test.each([1, TICK_RATE, 3.6])('uses a named velocity with no model, at a scale of %d', (factor) => {
    expect(predictPosition(turning(factor))).toEqual({
      position: [19, expect.closeTo(5, 6)],
      method: 'velocity',
      code: 5,
    });
  });

  test.each([
    ['is always zero', turning(0)],
    ['goes another way', turning(1).map(([x, y]) => [x, y, 0, 1])],
    ['is an outlier in the last row', turning(1, [99999, 0])],
  ])('stays linear if the named velocity %s', (_, rows) => {
    expect(predictPosition(rows)).toEqual({ position: [24, 0], method: 'linear', code: 1 });
  });

  test.each([
    ['holds after a jump that a velocity of 0 contradicts', [9.75, 90], 0, 90],
    ['holds after a jump that a walking velocity contradicts', [9.75, 90], 2.5, 90],
    ['holds after such a jump from a short rest', [9.75, 9.75, 9.75, 90], 0, 90],
    ['holds after two such jumps', [10, 50, 90], 0, 90],
    ['follows three steps that the velocity contradicts', [0, 10, 20, 30], 0, 80],
    ['follows a first step that the velocity confirms', [0, 10], 10 * TICK_RATE, 60],
    ['follows a first step with no velocity', [0, 10], undefined, 60],
  ])('%s', (_, xs, velocity, x) => {
    expect(predictPosition(xs.map((at) => [at, 0, velocity, 0])).position).toEqual([x, 0]);
  });

  test("falls back on a model's logged velocity where that was best, and on linear for the other axis", () => {
    const errors = {
      hold: 9,
      linear: 5,
      quadratic: 6,
      damped: 4,
      velocity: 2,
      dampedVelocity: 3,
      learned: 1,
    };
    const velocity = { sources: [{ axis: 'y', column: 'vel_y', scale: 0.5 }], gain: 1, halfLifeTicks: 5 };
    const measured = {
      tuning: { ...UNTUNED, velocity },
      motion: { gaps: [{ ahead: 9, errors, method: 'learned' }] },
    };
    expect(predictPosition(turning(2), measured)).toEqual({ position: [24, 5], method: 'velocity', code: 5 });
    expect(bestClassic({ hold: 9, linear: 5, quadratic: 6, damped: 5 })).toBe('linear');
  });
});

test.each([
  ['x', ['vx', 'vel_x', 'velocity.x', 'VelocityX', 'x_vel', 'linear_velocity_x', 'speedX']],
  ['Position.X', ['Velocity.X', 'vx', 'player.vel.x']],
  ['x_pos', ['x_velocity']],
])('the velocity of %s is known by its name', (axis, names) => {
  const others = ['vy', 'vel_z', 'speed', 'max_speed', 'angular_velocity_x', 'level_x', 'x2'];
  expect([...names, ...others].filter((name) => isVelocityName(name, axis))).toEqual(names);
});
