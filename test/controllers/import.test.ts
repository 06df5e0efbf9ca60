import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openResource } from '../../aif/index.js';
import { readPackageJson } from '../../aif/platform/paths.js';
import { importSdl } from '../../spg/game/controllers/sdl/import.js';
import { readControllers } from '../../spg/game/controllers/table.js';
import { table as builtIn } from '../support/controller-data.js';
import { DATA, describeWithData, folderWith } from '../support/files.js';
import { FULL, importLines, line, tableIn } from './support.js';

const userController = (controllerID, name) => ({
  ...readPackageJson('controller-db/paddle.json'),
  controllerID,
  name,
});
const contentsOf = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
const importedNames = async (folder) =>
  Object.fromEntries(
    [...(await tableIn(folder))].filter(([id]) => id >= 10_000).map(([id, { name }]) => [id, name]),
  );

test('a new folder gets the built-in controllers too, and a second import changes nothing', async () => {
  const folder = join(folderWith(), 'new/table');
  expect(await importLines([FULL], folder)).toMatchObject({
    added: 1,
    controllers: builtIn.size + 1,
    warnings: [],
  });
  const [table, contents] = [await tableIn(folder), contentsOf(folder)];
  for (const [id, controller] of builtIn)
    expect(table.get(id)).toEqual({ ...controller, $schema: undefined });
  expect(await importLines([FULL], folder)).toMatchObject({ added: 0, updated: 0, unchanged: 1 });
  expect(contentsOf(folder)).toEqual(contents);
});

test('ids stay the same when lines move, change, come and go', async () => {
  const { folder } = await importLines([line(1, 'One'), line(2, 'Two'), line(3, 'Three')]);
  const next = [line(4, 'Four'), line(3, 'Three'), line(1, 'One, renamed', 'b:b0,platform:Linux')];
  expect(await importLines(next, folder)).toMatchObject({ added: 1, updated: 1, unchanged: 1 });
  expect(await importedNames(folder)).toEqual({
    10000: 'One, renamed',
    10001: 'Two',
    10002: 'Three',
    10003: 'Four',
  });
});

test('one GUID is a controller for each platform, checksum, hint and line', async () => {
  const fields = [
    'platform:Linux',
    'platform:iOS',
    'crc:0001',
    'crc:0002',
    'hint:X:=1',
    'hint:!X:=1',
    'x:b1',
    'x:b2',
  ];
  const lines = (binding) => fields.map((field, at) => line(1, `Pad ${at}`, `${binding},${field}`));
  const { folder, added } = await importLines(lines('a:b0'));
  const names = await importedNames(folder);
  expect([added, (await importLines(lines('a:b9').reverse(), folder)).updated]).toEqual([8, 8]);
  expect(await importedNames(folder)).toEqual(names);
});

test("a user's files and ids are left alone", async () => {
  const folder = folderWith({
    'SDL.json': userController(10_000, 'Mine'),
    'gamepad.json': userController(77, 'Odd'),
    'x.json': userController(4, 'Yoke'),
  });
  const before = contentsOf(folder);
  const { file, warnings } = await importLines([FULL], folder);
  expect([file, warnings]).toEqual([
    join(folder, 'sdl-2.json'),
    [`${folder}/x.json: controllerID: the built-in "Wheel" has 4 too, and is left out.`],
  ]);
  expect((await importLines([line(2, 'Two')], folder)).file).toBe(file);
  expect(contentsOf(folder)).toMatchObject(before);
  expect(await importedNames(folder)).toEqual({ 10000: 'Mine', 10001: 'Acme Pad', 10002: 'Two' });
  expect((await tableIn(folder)).get(3).name).toBe('Gamepad');
});

const stored = (controllerID, mapping = line(9, 'Nine')) => ({
  version: 1,
  sdlMappings: [{ controllerID, mapping }],
});

test.each([
  ['Nothing was imported', {}, [FULL, 'bad']],
  ['notes.json: "version" is missing', { 'notes.json': {} }],
  ['sdl.json: sdlMappings[0].mapping: "x" is not a GUID', { 'sdl.json': stored(10_000, 'x') }],
  ['sdl.json: version: 2 is not allowed', { 'sdl.json': { ...stored(10_000), version: 2 } }],
  ['has no room for 1 more', { 'sdl.json': stored(65_535) }],
  ['mine.json has Fire, of another kind or size', { 'mine.json': userController(3, 'Mine') }],
  ['another import is writing here', { '.importing': '' }],
])('an import that fails writes nothing: %s', async (cause, files, lines = [FULL]) => {
  const folder = folderWith(files);
  const before = contentsOf(folder);
  await expect(importLines(lines, folder)).rejects.toThrow(cause);
  expect(contentsOf(folder)).toEqual(before);
});

test('a file in place of the folder is named', async () => {
  await expect(importLines([FULL], join(folderWith({ a: '' }), 'a'))).rejects.toThrow('/a: this is a file');
});

describeWithData("SDL's own table", () => {
  test('every line comes back from the folder as it was, and keeps its id', async () => {
    const source = join(DATA, 'controllers/gamecontrollerdb.txt');
    const lines = readFileSync(source, 'utf8')
      .split('\n')
      .filter((text) => /^\w/.test(text));
    const folder = folderWith();
    expect(await importSdl(source, folder)).toMatchObject({ added: 2258, warnings: [] });
    const pads = (await readControllers(await openResource(folder))).entries.filter(({ sdl }) => sdl);
    expect(pads.map(({ sdl }) => sdl.text)).toEqual(lines);
    // All but the GUID, the name, the platform and what follows the last comma.
    expect(pads.map(({ sdl }) => sdl.bindings.length)).toEqual(
      lines.map((text) => text.split(',').length - 4),
    );
    const contents = contentsOf(folder);
    expect(await importLines(lines.reverse(), folder)).toMatchObject({ unchanged: 2258 });
    expect(contentsOf(folder)).toEqual(contents);
  });
});
