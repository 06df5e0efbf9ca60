import fc from 'fast-check';
import { deadReckon, extrapolate, ThresholdSender } from '../../netcode/index.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';

const updatesAt = (positions: number[]) => positions.map((x, time) => ({ time, position: [x, 3] }));

describe.each([1, 2] as const)('dead reckoning of order %i', (order) => {
  test.each([
    ['holds after a respawn', [9.5, 9.75, 90], 90],
    ['holds after a respawn against the motion', [9.5, 9.75, -90], -90],
    ['goes on from a respawn with no acceleration', [9.5, 9.75, 90, 90.25], 91.25],
    ['goes on from a respawn the other way', [9.5, 9.75, 90, 89.75], 88.75],
    ['stays with a player who stands after a respawn', [9.5, 9.75, 90, 90], 90],
    ['holds a player who lay still and respawns', [5, 5, 5, 5, 90], 90],
    ['holds after a second respawn', [9.5, 9.75, 90, 90.25, 200], 200],
    ['holds after two teleports the same way', [9.25, 9.5, 9.75, 50, 90], 90],
    ['holds after a long teleport and a short one', [9.5, 9.75, 85, 90], 90],
    ['holds after two teleports that follow a rest', [9.5, 9.75, 9.75, 9.75, 50, 90], 90],
    ['goes on from two teleports', [9.5, 9.75, 50, 90, 90.25], 91.25],
    ['holds after a third teleport later', [9.5, 9.75, 50, 90, 90.25, 130], 130],
    ['follows a dash from its third step', [9.5, 9.75, 10, 20, 30, 40], 80],
    ['follows a knockback from its third step', [9.5, 9.75, 10, 0, -10, -20], -60],
    ['takes no velocity from the way back from an outlier', [9.5, 9.75, -9999, 10.25], 10.25],
    ['takes the textbook velocity from two updates', [9.75, 90], 411],
    ['follows a player who sets off', [5, 5, 5, 5, 6, 7], 11],
    ['ignores a row that is not finite', [1, 2, 3, NaN], 8],
  ])('%s', (_, positions, expected) =>
    expect(deadReckon(updatesAt(positions), positions.length + 3, order)).toEqual([expected, 3]),
  );

  test('holds after a teleport at any scale, place and direction', () => {
    const angle = fc.double({ min: 0, max: 7, noNaN: true });
    const scale = fc.constantFrom(1e-3, 1, 1e4);
    const cases = fc.tuple(scale, angle, angle, fc.integer({ min: 2, max: 99 }), fc.nat(3e7));
    const property = fc.property(cases, ([speed, heading, bearing, count, origin]) => {
      const along = (angle: number, length: number) => [
        origin + length * Math.cos(angle),
        length * Math.sin(angle),
      ];
      const updates = range(count).map((time) => ({
        time,
        position: along(heading, speed * (time - count)),
      }));
      const position = along(bearing, 15 * speed);
      expect(deadReckon([...updates, { time: count, position }], count + 30, order)).toEqual(position);
    });
    fc.assert(property, SEEDED);
  });

  test('the sender gives no teleport as a velocity', () => {
    const sender = new ThresholdSender({ order, threshold: 0.1 });
    const sent = updatesAt([5, 5, 5, 5, 5, 90]).map((update) => sender.offer(update));
    expect(extrapolate(sent.at(-1)!, 60)).toEqual([90, 3]);
  });
});

test.each([
  ['a bounce', [0, 4, 8, 12, 8], 4],
  ['a dash at a speed that the player has kept up before', [0, 4, 8, 8, 8, 8.01, 12.01], 16.01],
])('%s is no teleport', (_, positions, expected) =>
  expect(deadReckon(updatesAt(positions), positions.length, 1)[0]).toBeCloseTo(expected, 9),
);
