import { readdirSync } from 'node:fs';
import { join } from 'node:path';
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
