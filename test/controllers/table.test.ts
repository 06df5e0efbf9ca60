import { Ajv2020 } from 'ajv/dist/2020.js';
import { openResource } from '../../aif/index.js';
import { readPackageJson } from '../../aif/platform/paths.js';
import { arena } from '../../games/arena/index.js';
import { Bindings } from '../../spg/game/controllers/bindings.js';
import { DIGITAL_4_1, GAMEPAD, MOTION, PADDLE, WHEEL } from '../../spg/game/controllers/standard.js';
import { readControllerTable } from '../../spg/game/controllers/table.js';
import { controllerDataRecords, gameStateRecord } from '../../spg/game/messages/records.js';
import { ACCELEROMETER, block, inputsAt, table } from '../support/controller-data.js';
import { folderWith } from '../support/files.js';
import { ALONE, newMatch } from '../support/match.js';

test('the ids that games use are those of the table', () => {
  for (const { controllerID, ...inputs } of [DIGITAL_4_1, PADDLE, GAMEPAD, WHEEL, MOTION]) {
    const nameOf = (id) =>
      table
        .get(controllerID)
        .inputs.find(({ inputID }) => inputID === id)
        .name.toLowerCase();
    expect(Object.values(inputs).map(nameOf)).toEqual(Object.keys(inputs).map((name) => name.toLowerCase()));
  }
});

test('a table with two controllers of one id is refused, and the error names the file', async () => {
  const paddle = readPackageJson('controller-db/paddle.json');
  const folder = await openResource(folderWith({ 'a.json': paddle, 'b.json': paddle }));
  await expect(readControllerTable(folder)).rejects.toThrow(/b\.json: controllerID: "Paddle" has 2 too/);
});

test('a gamepad and the digital controller drive the same inputs', () => {
  const bindings = new Bindings(arena);
  const digital = block(1, [1, 2], {
    [DIGITAL_4_1.left]: [1, 1],
    [DIGITAL_4_1.right]: [0, 1],
    [DIGITAL_4_1.down]: [1, 0],
    [DIGITAL_4_1.fire]: [0, 1],
  });
  const rows = [];
  bindings.read({ blocks: [bindings.write(inputsAt(3, [[0.5, -1, 1]])), digital] }, (player, tick, values) =>
    rows.push([player, tick, ...values]),
  );
  expect(rows).toEqual([
    [0, 3, 0.5, -1, 1],
    [1, 7, -1, 1, 0],
    [2, 7, 0, 0, 1],
  ]);
});

test("the record forms are the standard's, and fit their schemas", () => {
  const ajv = new Ajv2020({ strict: false });
  for (const name of ['controller-data', 'game-message', 'game-state'])
    ajv.addSchema(readPackageJson(`schemas/${name}.schema.json`), `${name}.schema.json`);
  const records = controllerDataRecords({
    blocks: [block(3, [2], { 1: [0.1], 7: [1], [ACCELEROMETER]: [1, 2, 3] })],
  });
  const sender = { controllerID: 3, clientID: 2, playerID: 2, timestamp: 7 };
  expect(records).toEqual([
    { ...sender, inputID: 1, value: 0.1 },
    { ...sender, inputID: 7, value: 1 },
    { ...sender, inputID: 21, valuesArray: [1, 2, 3] },
  ]);
  const errorsOf = (schema, record) => (ajv.validate(schema, record) ? [] : ajv.errors);
  expect(records.flatMap((record) => errorsOf('controller-data.schema.json', record))).toEqual([]);
  expect(errorsOf('controller-data.schema.json', sender)).not.toEqual([]);

  const state = gameStateRecord(newMatch({ place: ALONE }).play([0, 0, 1]).state.frame);
  expect(state.GMs.map((message) => message.state ?? `${message.methodName}()`)).toEqual([
    'input',
    'actor',
    'actor',
    'shot',
    'zone',
    'fire()',
  ]);
  expect(state.GMs[1]).toMatchObject({
    timestamp: 0,
    SourceID: 0,
    params: { x: 2000, origin: 'real', age: 0 },
  });
  expect(errorsOf('game-state.schema.json', state)).toEqual([]);
});
