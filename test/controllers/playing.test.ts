import { readPackageJson } from '../../aif/platform/paths.js';
import { arena } from '../../games/arena/index.js';
import { InputValidator } from '../../spg/anticheat/rules/input-validator.js';
import { Bindings } from '../../spg/game/controllers/bindings.js';
import { tableForGame } from '../../spg/game/controllers/plays-as.js';
import { GAMEPAD, MOTION, WHEEL } from '../../spg/game/controllers/standard.js';
import { block, inputsAt, table as builtIn } from '../support/controller-data.js';
import { folderWith } from '../support/files.js';
import { playMatch } from '../support/spg.js';
import { FULL, importLines, line, tableIn } from './support.js';

const { folder } = await importLines([FULL, line(2, 'One button')]);
const table = await tableIn(folder);

function play(game, ...blocks) {
  const checked = new InputValidator(tableForGame(table, game.controls), 4).check({ blocks }, 7);
  const rows = [];
  new Bindings(game).read(checked.accepted, (_player, _tick, values) => rows.push([...values]));
  return { ...checked, rows };
}

test("an imported pad, the wheel and the motion controller use a game's Gamepad bindings", () => {
  const game = { ...arena, controls: arena.controls.filter(({ controllerID }) => controllerID === 3) };
  const { rows, accepted } = play(
    game,
    block(10_000, [0], { [GAMEPAD.leftY]: [-0.5], [GAMEPAD.a]: [1] }),
    block(WHEEL.controllerID, [1], { [WHEEL.steering]: [0.25], [WHEEL.clutch]: [1] }),
    block(MOTION.controllerID, [2], { [MOTION.stickX]: [-1], [MOTION.orientation]: [0, 0, 0, 1] }),
  );
  expect(rows.map((row) => row.slice(0, 3))).toEqual([
    [0, -0.5, 1],
    [0.25, 0, 0],
    [-1, 0, 0],
  ]);
  expect(accepted.blocks[1]).toEqual(block(3, [1], { [GAMEPAD.leftX]: [0.25] }));
});

test('a pad is validated against its own inputs', () => {
  expect(play(arena, block(10_001, [0], { [GAMEPAD.leftX]: [1] })).reason).toBe('One button has no input 1');
  expect(play(arena, block(10_000, [0], { [GAMEPAD.rightY]: [1] })).reason).toMatch('RightY cannot be 1');
});

test('naming another pad does not let a player send a tick twice over', () => {
  const { offences } = play(arena, block(10_000, [0], { 7: [0] }), block(10_001, [0], { 7: [1] }));
  expect(offences).toEqual([{ player: 0, rule: 'forgery', rows: 1 }]);
});

test("a game's own bindings come first, and can pick values of a motion input", () => {
  const bindings = [
    { inputID: MOTION.orientation, component: 2, size: 4, input: 'moveX' },
    { inputID: MOTION.orientation, component: 0, size: 4, input: 'moveY', scale: -2 },
    { inputID: MOTION.accelerometer, component: 1, input: 'fire', scale: 0.125 },
  ];
  const game = { ...arena, controls: [{ controllerID: MOTION.controllerID, bindings }, ...arena.controls] };
  const inputs = [
    [0.5, 1, 0],
    [-1, -0.5, 1],
  ];
  const written = new Bindings(game).write(inputsAt(7, inputs));
  expect(written).toMatchObject({
    inputs: [
      { inputID: MOTION.orientation, values: Float32Array.of(-0.5, 0, 0.5, 0, 0.25, 0, -1, 0) },
      { inputID: MOTION.accelerometer, values: Float32Array.of(0, 0, 0, 0, 8, 0) },
    ],
  });
  expect(play(game, written).rows.map((row) => row.slice(0, 3))).toEqual(inputs);
});

test.each([
  [99, 'playsAs: the folder has no controller 99'],
  [4, 'playsAs: "Wheel" has a playsAs itself'],
  [3, 'playsAs: "Paddle" has Fire as input 1, and 3.json has LeftX, of another kind or size'],
])('a controller cannot play as %d', async (playsAs, cause) => {
  const mine = { ...readPackageJson('controller-db/paddle.json'), playsAs };
  const files = { '3.json': builtIn.get(3), '4.json': builtIn.get(4), 'mine.json': mine };
  await expect(tableIn(folderWith(files))).rejects.toThrow(`mine.json: ${cause}`);
});

test('a match takes an imported table, and the gateway lets a controller that the game binds play as itself', async () => {
  // The bots send as Gamepad. Were that to play as controller 9, for which the game has no bindings, nobody would move.
  const gamepad = builtIn.get(3);
  const aliased = folderWith({
    'a.json': { ...gamepad, playsAs: 9 },
    'b.json': { ...gamepad, controllerID: 9 },
  });
  const hashes = [];
  for (const set of [{}, { controllers: folder }, { controllers: aliased }])
    hashes.push((await playMatch({ ticks: 30, network: 'perfect', ...set })).summary.stateHash);
  expect(hashes).toEqual([hashes[0], hashes[0], hashes[0]]);
});
