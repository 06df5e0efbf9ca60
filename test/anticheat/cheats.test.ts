import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { playShooter } from '../../bench/shooter/recording.js';
import { createRandom } from '../../netcode/random.js';
import { cheatRecording } from '../../spg/anticheat/simulated-cheats/cheat-recording.js';
import { ClientCheat } from '../../spg/anticheat/simulated-cheats/clients.js';
import { recordedCheat } from '../../spg/anticheat/simulated-cheats/recorded.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';
import { layout as arena } from '../support/match.js';
import { driveGame } from '../support/synthetic-games.js';
import { range } from '../support/workflows.js';

describe('on a recording', () => {
  const layout = { tickRate: 10, inputs: { fire: { kind: 'digital' } }, state: { x: { kind: 'position' } } };
  const walk = {
    player: 'p',
    ticks: Float64Array.from(range(250, 100)),
    columns: [new Float32Array(250), Float32Array.from(range(250, 5))],
  };
  const cheated = (name, strength) => recordedCheat(layout, name, strength, createRandom(1))(walk);
  const steps = ({ columns: [, x] }) => Array.from(x.slice(1), (value, at) => value - x[at]);

  test('scale lengthens every step, and the clock also ends the play sooner', () => {
    const both = [cheated('scale'), cheated('clock')];
    expect(both.map((rows) => [rows.label, rows.ticks.length, ...new Set(steps(rows))])).toEqual([
      ['scale', 250, 1.25],
      ['clock', 200, 1.25],
    ]);
  });

  test('a teleport comes every ten seconds, and the next leads back', () => {
    const jumps = steps(cheated('teleport', 2)).flatMap((step, at) =>
      step === 1 ? [] : [[at + 1, step - 1]],
    );
    const size = 20 * Math.sign(jumps[0][1]);
    expect(jumps).toEqual([
      [100, size],
      [200, -size],
    ]);
  });

  test('turbo toggles at its rate, and at most every tick', () => {
    const start = (strength) => cheated('turbo', strength).columns[0].slice(0, 8).join('');
    expect([start(60), start(5)]).toEqual(['01010101', '00110011']);
  });

  test('a copy has the label on half of the players, and the others as they were', async () => {
    const recording = driveGame({ matches: 2, ticks: 100, players: 2 }).write(folderWith());
    const output = join(folderWith(), 'copy');
    expect(await cheatRecording({ recording, output, cheat: 'scale' })).toEqual({
      output,
      players: 4,
      cheaters: 2,
    });
    const [before, after] = await Promise.all(
      [recording, output].map(async (path) => {
        const opened = await openRecording(path);
        const { players } = await opened.matches[0].load();
        await opened.close();
        return players;
      }),
    );
    const honest = after.findIndex(({ label }) => label === undefined);
    expect([after[honest], after[1 - honest].label]).toEqual([before[honest], 'scale']);
  });

  test.each([
    [{ cheat: 'turbo' }, 'turbo needs a digital column, and the recording declares none'],
    [{ cheat: 'clock', column: 'x' }, 'clock does not change one column alone'],
    [{ cheat: 'height', column: 'up' }, 'height cannot change "up". Give one of the position columns: "x"'],
    [{ cheat: 'clock', strength: 0.5 }, 'the strength of clock cannot be 0.5. Give 1 to 100'],
    [{ cheat: 'scale', share: 1e-9 }, 'none of its 3 players would cheat. Raise --share'],
  ])('%j is refused, and nothing is written', async (options, message) => {
    const recording = driveGame({ matches: 1, ticks: 20, inputs: false }).write(folderWith());
    const parent = folderWith();
    await expect(cheatRecording({ recording, output: join(parent, 'copy'), ...options })).rejects.toThrow(
      message,
    );
    expect(readdirSync(parent)).toEqual([]);
  });
});

describe('on a shooter', () => {
  const small = { matches: 1, seconds: 60, tickRate: 20 };
  const plain = playShooter({ ...small, up: 'z' });
  /** The first player's columns by name, before and after a cheat, and the names of those that it changed. */
  const cheated = ({ layout, matches: [match] }, name, strength, options) => {
    const names = [...Object.keys(layout.inputs), ...Object.keys(layout.state)];
    const byName = ({ columns }) => Object.fromEntries(names.map((each, at) => [each, [...columns[at]]]));
    const [before, ...others] = match.players.map(byName);
    const after = byName(
      recordedCheat(layout, name, strength, createRandom(1), options)(match.players[0], match),
    );
    return {
      before,
      after,
      others,
      changed: names.filter((each) => before[each].join() !== after[each].join()),
    };
  };
  const airborneRows = (heights) => heights.filter((height) => height > 0).length;

  test('height stretches the up axis alone', () => {
    const { before, after, changed } = cheated(plain, 'height');
    expect([changed, Math.min(...after.z)]).toEqual([['z'], 0]);
    expect(Math.max(...after.z) / Math.max(...before.z)).toBeCloseTo(1.1);
  });

  test('half gravity makes jumps about twice as high and as long', () => {
    const { before, after, changed } = cheated(plain, 'gravity');
    expect(changed).toEqual(['z']);
    expect(Math.max(...after.z) / Math.max(...before.z)).toBeCloseTo(2, 0);
    expect(airborneRows(after.z) / airborneRows(before.z)).toBeCloseTo(2, 0);
  });

  /** The same play with some state columns alone, under other names and perhaps with other values. */
  const reduced = (columns) => {
    const names = [...Object.keys(plain.layout.inputs), ...Object.keys(plain.layout.state)];
    const state = Object.fromEntries(columns.map(([name, from]) => [name, plain.layout.state[from]]));
    const players = plain.matches[0].players.map((rows) => ({
      ...rows,
      columns: columns.map(([, from, change = (value) => value]) =>
        rows.columns[names.indexOf(from)].map(change),
      ),
    }));
    const match = { name: 'm', players, categories: columns.map(() => []) };
    return { layout: { tickRate: 20, inputs: {}, state }, matches: [match] };
  };

  test('of two axes, the one with gravity is up, even if it counts downwards', () => {
    const { before, after, changed } = cheated(
      reduced([
        ['a', 'z', (z) => -z],
        ['b', 'x'],
      ]),
      'gravity',
    );
    expect(changed).toEqual(['a']);
    expect(Math.min(...after.a) / Math.min(...before.a)).toBeCloseTo(2, 0);
  });

  test.each([
    ['falls', (health) => health, 100],
    ['rises', (health) => 100 - health, 0],
  ])('no-damage finds a column that %s with harm', (_, change, unharmed) => {
    const { after, changed } = cheated(
      reduced([
        ['a', 'alive'],
        ['b', 'health', change],
      ]),
      'no-damage',
    );
    expect([changed, ...new Set(after.b)]).toEqual([['b'], unharmed]);
  });

  test('an aimbot points at a living player at every shot, in the conventions of the game', () => {
    const game = playShooter({
      ...small,
      seconds: 120,
      angles: 'radians',
      yawZero: 270,
      yawSense: -1,
      pitchSense: -1,
      controls: 'state',
    });
    const { after, others, changed } = cheated(game, 'aimbot');
    const isAimed = (row) =>
      others.some((other) => {
        const [dx, dy, dz] = ['x', 'y', 'z'].map((axis) => other[axis][row] - after[axis][row]);
        const distance = Math.hypot(dx, dz);
        const sideways = Math.hypot(
          dx + distance * Math.sin(after.yaw[row]),
          dz + distance * Math.cos(after.yaw[row]),
        );
        // The chest is a quarter of a metre below the eyes.
        const upwards = dy - 0.25 + distance * Math.tan(after.pitch[row]);
        return other.alive[row] && sideways < 0.01 && Math.abs(upwards) < 0.1;
      });
    const shots = after.fire.flatMap((fire, row) =>
      fire && !after.fire[row - 1] && after.alive[row] ? row : [],
    );
    expect([changed, shots.length > 20, shots.filter((row) => !isAimed(row))]).toEqual([
      ['yaw', 'pitch'],
      true,
      [],
    ]);
  });

  test.each([
    [
      'gravity',
      [
        ['x', 'x'],
        ['y', 'y'],
      ],
      'gravity needs an axis along which players jump or fall',
    ],
    ['no-damage', [['alive', 'alive']], 'no-damage needs a column of health or damage'],
    [
      'aimbot',
      [
        ['x', 'x'],
        ['y', 'y'],
      ],
      'aimbot needs an angle column',
    ],
    ['smooth-aimbot', [['yaw', 'yaw']], 'smooth-aimbot needs targets'],
  ])('%s is refused with the columns %j', (name, columns, message) => {
    expect(() => cheated(reduced(columns), name)).toThrow(message);
  });
});

describe('in a client', () => {
  const cheatOf = (cheat, cheatStrength) => new ClientCheat(arena, { cheat, cheatStrength, cheaters: 1 });
  const own = (_, tick) => [tick, 0, 1];
  const played = (cheat, ticks, player = 0) =>
    ticks.map((tick) => cheat.source(own, own, () => () => ['aimed'])(player, tick));

  test('each changes the input of the cheaters alone', () => {
    expect(
      played(cheatOf('turbo', 15), range(8))
        .map(([, , fire]) => fire)
        .join(''),
    ).toBe('00110011');
    expect(played(cheatOf('macro', 1), [5, 65, 126]).map(([x]) => x)).toEqual([5, 5, 6]);
    expect(played(cheatOf('aimbot', 0.5), [0, 60, 120, 180]).map(([x]) => x)).toEqual([
      0,
      'aimed',
      120,
      'aimed',
    ]);
    expect(played(cheatOf('aimbot'), [3], 1)).toEqual([own(1, 3)]);
  });

  test('a lag switch lets its packets go together, where drop loses them', () => {
    const sendings = (name) => [120, 125, 126].map((tick) => cheatOf(name, 100).sending(0, tick));
    expect(sendings('lag-switch').map(({ heldTicks }) => heldTicks)).toEqual([6, 1, 0]);
    expect(sendings('drop').map(({ copies }) => copies)).toEqual([0, 0, 1]);
  });
});
