import fc from 'fast-check';
import { recordingInfo } from '../../spg/recordings/info.js';
import { angleOfQuaternion } from '../../spg/recordings/mapping/quaternion.js';
import { angleOfTransform } from '../../spg/recordings/mapping/transform.js';
import { parseVector } from '../../spg/recordings/mapping/vector-cell.js';
import { SEEDED } from '../support/files.js';
import { byPlayer, closeTo, csvOf, draftAndRead, POSITION, walk } from './support.js';

const ROWS = walk();
const KEYS = { time: ({ tick }) => tick / 20, player: ({ player }) => player };
const RADIANS = 2 * Math.PI;
const draftWith = (columns, rows = ROWS) => draftAndRead(csvOf(rows, { ...KEYS, ...POSITION, ...columns }));
const labelColumn =
  (cheat, honest) =>
  ({ player }) =>
    player === 1 ? cheat : honest;

describe('a label', () => {
  test.each([
    ['speedhack', 1, 0],
    ['hacked', 1, 0],
    ['UsesWallHack', true, false],
    ['suspicious', 1, 0],
    ['ground_truth', 1, 0],
    ['label', 'cheater', 'legit'],
    ['class', 'aimbot', 'clean'],
    ['kind', 'bot', 'Human'],
  ])('is found in %s with %s and %s', async (name, cheat, honest) => {
    const { folder, layout } = await draftWith({ [name]: labelColumn(cheat, honest) });
    const { labelled } = await recordingInfo(folder);
    expect([layout.label, labelled, Object.keys(layout.state)]).toEqual([name, 1, ['x', 'z']]);
  });

  test('is the plainest of several, and none of the others is a feature', async () => {
    const { layout } = await draftWith({
      suspicious: labelColumn(0, 1),
      is_legit: labelColumn(0, 1),
      cheater: labelColumn(1, 0),
    });
    expect([layout.label, Object.keys(layout.state)]).toEqual(['cheater', ['x', 'z']]);
  });

  test('is not a lane called bot, a team, or a setting of the server', async () => {
    const { layout } = await draftWith({
      role: labelColumn('bot', 'top'),
      team: labelColumn(1, 0),
      sv_cheats: () => 1,
    });
    expect([layout.label, Object.keys(layout.state)]).toEqual([
      undefined,
      ['x', 'z', 'role', 'team', 'sv_cheats'],
    ]);
  });
});

test('ids, the connection and the position on a grid are not features', async () => {
  const { layout } = await draftWith({
    jerseyNumber: ({ player }) => 17 + player,
    port: ({ player }) => 50_123 + player * 911,
    ping: ({ tick }) => 40 + (tick % 4),
    chunkX: ({ x }) => x >> 4,
    lapNumber: () => 1,
  });
  expect(Object.keys(layout.state)).toEqual(['x', 'z', 'lapNumber']);
});

test('small values near the inputs are inputs only if they behave like controls', async () => {
  const sway = ({ tick }) => (Math.sin(tick / 9) / 30).toFixed(4);
  const { layout } = await draftAndRead(
    csvOf(ROWS, {
      ...KEYS,
      steer: ({ steer }) => steer,
      lean: ({ steer }) => -steer,
      Pitch: sway,
      progress: ({ tick }) => (tick % 200) / 250,
      ...POSITION,
      forwardmove: ({ steer }) => (steer > 0 ? 450 : 0),
    }),
  );
  expect(Object.keys(layout.inputs)).toEqual(['steer', 'lean', 'forwardmove']);
  expect([layout.inputs.forwardmove.max, layout.state.Pitch.kind]).toEqual([450, 'angle']);
  const later = await draftAndRead(
    csvOf(ROWS, { ...KEYS, slip: sway, ...POSITION, steer: ({ steer }) => steer }),
  );
  expect(Object.keys(later.layout.inputs)).toEqual(['steer']);
});

describe('an angle that never wraps', () => {
  test.each([
    ['radians, over five turns', 0.1, 1, RADIANS],
    ['radians, clockwise', 0.1, -1, RADIANS],
    ['degrees, over five turns', 0.1, 180 / Math.PI, 360],
    ['degrees, over a tenth of a turn', 0.002, 180 / Math.PI, 360],
  ])('has its unit found: %s', async (_, step, scale, period) => {
    const circling = ROWS.map((row) => {
      const turned = row.tick * step + row.player / 10;
      return { ...row, x: 50 * Math.cos(turned), z: 50 * Math.sin(turned), yaw: turned * scale };
    });
    const { layout } = await draftWith({ yaw: ({ yaw }) => yaw }, circling);
    expect(layout.state.yaw).toEqual({ kind: 'angle', period, engine: 'physics' });
  });

  test('is an angle though no player turns', async () => {
    const { layout } = await draftWith({
      rotation: ({ player }) => `(0, ${Math.sin(player)}, 0, ${Math.cos(player)})`,
    });
    expect(layout.state.rotation_yaw).toEqual({ kind: 'angle', period: RADIANS, engine: 'physics' });
  });
});

describe('a position in a cell', () => {
  const turned =
    (write) =>
    ({ x, z, yaw }) =>
      write(x, z, Math.cos(yaw).toFixed(5), Math.sin(yaw).toFixed(5));

  test.each([
    ['CFrame', turned((x, z, c, s) => `${x}, 3, ${z}, ${c}, 0, ${s}, 0, 1, 0, ${-s}, 0, ${c}`)],
    [
      'transform',
      turned((x, z, c, s) => `[X: (${c}, 0, ${-s}), Y: (0, 1, 0), Z: (${s}, 0, ${c}), O: (${x}, 3, ${z})]`),
    ],
    [
      'transform',
      turned((x, z, c, s) => `Transform3D(${c}, 0, ${s}, 0, 1, 0, ${-s}, 0, ${c}, ${x}, 3, ${z})`),
    ],
    ['transform', turned((x, z, c, s) => `[X: (${c}, ${s}), Y: (${-s}, ${c}), O: (${x}, ${z})]`)],
    [
      'location',
      ({ x, z, yaw }) => `Location{world=CraftWorld{name=1},x=${x},y=3,z=${z},pitch=0.0,yaw=${yaw}}`,
    ],
  ])('is read with its yaw from %s %#', async (name, cell) => {
    const { layout, tracks } = await draftAndRead(csvOf(ROWS, { ...KEYS, [name]: cell }));
    expect(Object.entries(layout.state).map(([column, { kind }]) => `${column} ${kind}`)).toEqual(
      ['x position', 'y position', 'z position', 'yaw angle'].map((part) => `${name}_${part}`),
    );
    expect(tracks.map((track) => track[`${name}_x`])).toEqual(byPlayer(ROWS, 'x'));
    expect(tracks.map((track) => track[`${name}_yaw`])).toEqual(closeTo(byPlayer(ROWS, 'yaw'), 2));
  });

  test.each(['(np.float64(1.5), np.float32(-2.0))', 'array([ 1.5, -2. ])'])('is read from %s', (cell) => {
    expect(parseVector(cell)).toEqual([1.5, -2]);
  });

  test('gives the same angles as a matrix and as a quaternion', () => {
    const part = fc.integer({ min: 1, max: 99 });
    const check = (parts, angle, up) => {
      const [x, y, z, w] = parts.map((value) => value / Math.hypot(...parts));
      const matrix = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
      ];
      const difference =
        angleOfTransform([0, 0, 0, ...matrix.flat()], { angle, up }) -
        angleOfQuaternion(parts, { angle, up });
      expect(Math.cos(difference)).toBeCloseTo(1, 6);
    };
    const angle = fc.constantFrom('yaw', 'pitch', 'roll');
    const up = fc.constantFrom('y', 'z');
    fc.assert(fc.property(fc.tuple(part, part, part, part), angle, up, check), SEEDED);
  });

  test('is quoted if it cannot be read', async () => {
    await expect(
      draftAndRead(csvOf(ROWS, { ...KEYS, position: ({ tick }) => `east ${tick} by north` })),
    ).rejects.toThrow('column "position": "east 0 by north" is not a number or a vector');
  });
});
