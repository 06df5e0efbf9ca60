import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { openResource } from '../../aif/access/pin.js';
import { respond, servePackageFile } from '../../aif/platform/http/pages.js';
import { packagePath } from '../../aif/platform/paths.js';
import { bundleForBrowser } from '../../spg/game/loader/bundle-game.js';
import { readGame } from '../../spg/game/loader/read-game.js';
import { describeWithBrowser, launchBrowser } from '../support/browser.js';
import { folderWith, SEEDED } from '../support/files.js';
import { copyOfPong, RACE } from '../support/games.js';

/** Loads a folder of these files, or one of them, under the name "game", and sets a match up. */
async function open(files, path = '') {
  const resource = await openResource(join(folderWith(files), path));
  const describe = (file) => (path === '' && file ? `game/${file}` : path || 'game');
  const definition = await readGame({ ...resource, name: describe(), describe });
  return { ...definition, game: definition.create({ players: 2, seed: 1 }) };
}

/** The files of the example game, with one piece of its text replaced. */
const editedRace = (from, to) => {
  expect(RACE).toContain(from);
  return { 'index.js': RACE.replace(from, to) };
};
/** The files of the example game with a line put before it, and `more` files beside it. */
const raceAfter = (line, more) => ({ 'index.js': `${line}\n${RACE}`, ...more });
/** The same, for a line that defines the game's `name`. */
const raceNamedBy = (line, more) => ({ 'index.js': `${line}\n${RACE.replace("'race'", 'name')}`, ...more });

const MIXED_PROJECT = {
  'package.json': { exports: { '.': { types: './x.d.ts', import: './src/main.js' } } },
  'src/main.ts': `import { name, type Name } from './a part';\n${RACE.replace("'race'", 'name as Name')}`,
  'src/a part/index.mts': `export * from '../cycle.mjs';\nexport type Name = string;\nexport const end = () => 'ce';`,
  'src/cycle.mjs': `import data from '../Data.json'\nimport { end } from './a part';\nexport const name = data.name;\nexport const later = () => end();`,
  'data.json': '\ufeff{ "name": "race", // as people write it\r\n}',
  'notes.js': 'this is not reached',
  'secret.js': 'export const password = "unreached";',
  'node_modules/aif-runtime/index.js': 'nor is this',
};

const PARTS = Array.from({ length: 500 }, (_, index) => `part${index}.js`);
const MANY_FILES = raceAfter(
  PARTS.map((name) => `import './${name}';`).join(''),
  Object.fromEntries(PARTS.map((name) => [name, ''])),
);

test.each([
  ['one file', { 'race.mjs': RACE }, 'race.mjs'],
  ['a BOM and CRLF', { 'index.js': `\ufeff${RACE.replaceAll('\n', '\r\n')}` }],
  ['UTF-16, under a name in capitals', { 'INDEX.TS': Buffer.from(`\ufeff${RACE}`, 'utf16le') }],
  ['the name aif-runtime/spg', editedRace('aif-runtime/game', 'aif-runtime/spg')],
  ['the import of a built-in game', editedRace('aif-runtime/game', '../../spg/game/index.js')],
  ['a package with a main', { 'package.json': { main: 'lib/race' }, 'lib/race.js': RACE }],
  ['a default export passed on', { 'index.ts': "export { default } from './race.js';", 'race.ts': RACE }],
  [
    'JSON with its attribute',
    raceNamedBy("import name from './n.json' with { type: 'json' };", { 'n.json': '"race"' }),
  ],
  [
    'JSON that is imported both with and without its attribute',
    raceNamedBy(
      "import a from './n.json' with { type: 'json' }; import b from './n.json'; a.push('ce'); const name = b.join('');",
      { 'n.json': '["ra"]' },
    ),
  ],
  [
    'a class that is known by its name',
    raceNamedBy(
      'class Race { static one = new Race(); } const name = Race.one.constructor.name.toLowerCase();',
    ),
  ],
  [
    'a function that is known by its name, which another module uses too',
    raceNamedBy("import './a.js'; function race() {} const { name } = race;", {
      'a.js': 'function race() {}',
    }),
  ],
  [
    'a string that holds the comment of a source map',
    raceNamedBy("const name = '//# sourceMappingURL=race'.split('=')[1];"),
  ],
  ['TypeScript, JSON and a cycle in several folders', MIXED_PROJECT],
])('a game loads from %s', async (_, files, path = '') => {
  const { layout, game } = await open(files, path);
  expect([layout.name, [...game.initialState().columns.y]]).toEqual(['race', [0, 40]]);
});

test.each([
  [{ 'race.py': '' }, 'race.py: is not a game', 'race.py'],
  [{ 'race.js': RACE }, 'game: has no index.js'],
  [{ 'package.json': { main: 'dist/index.js' } }, 'game/package.json: names "dist/index.js"'],
  [raceAfter("import './a.js';", { 'a.js': '\n\nlet = = 1;' }), 'game/a.js: line 3: syntax error'],
  [{ 'index.ts': 'type A = 1;\nconst a: = 1;' }, 'game/index.ts: line 2: syntax error'],
  [editedRace('export default', 'module.exports ='), 'game/index.js: has no default export'],
  [{ 'index.js': 'export default null;' }, 'its default export has no function "create"'],
  [raceAfter("import 'node:fs';"), 'line 1: cannot import "node:fs": a game also runs in a browser'],
  [raceAfter("import './rules.js';", { 'rule.js': '' }), 'no such file. Did you mean "rule.js"?'],
  [raceAfter("import './a.js';", { 'a.js': '' }), 'given as one file. Give its folder', 'index.js'],
  [raceAfter("import '../a.js';"), 'it is outside game'],
  [raceAfter("import './a.png';", { 'a.png': '' }), 'only .json, .js'],
  [raceAfter("import './a.json';", { 'a.json': '{\n"a" 1}' }), 'game/a.json: line 2'],
  [
    raceAfter("import './a.json';", { 'a.json': ' '.repeat(2 ** 23) }),
    'game/a.json: takes the game past its limit',
  ],
  [raceAfter("const a = () => import('./a.js');"), 'line 1: a game cannot use import()'],
  [raceAfter('const a = (name) => import(name);'), 'line 1: a game cannot use import()'],
  [raceAfter('const a = (name) => import(`./${name}.js`);'), 'line 1: a game cannot use import()'],
  [raceAfter('const a = (name) => import(`../../${name}`);'), 'line 1: a game cannot use import()'],
  [raceAfter('require(`./${Date.now()}.js`);'), 'line 1: a game cannot use require()'],
  [raceAfter('const a = import.meta.url;'), 'line 1: a game cannot use import.meta'],
  [raceAfter("import './a.js';", { 'a.js': '\nexports.a = 1;' }), 'game/a.js: line 2: loading failed'],
  [raceAfter("import './a.js';", { 'a.js': '\nmodule.exports = 1;' }), 'game/a.js: line 2: loading failed'],
  [raceAfter('undeclared = 1;'), 'line 1: loading failed: undeclared is not defined'],
  [
    raceAfter("import { sped } from './a';", { 'a.js': 'export const speed = 1;' }),
    'game/index.js: line 1: "./a" gives a game no "sped". Did you mean "speed"?',
  ],
  [
    raceAfter("import './ü b/%41 #1.js';", { 'ü b/%41 #1.ts': 'type A = 1;\n\nnull.a;' }),
    'game/ü b/%41 #1.ts: line 3: loading failed',
  ],
  [
    raceAfter("import { a } from './a.json';", { 'a.json': '{ "a": 1 }' }),
    'line 1: "./a.json" gives a game no "a". Import a JSON file whole',
  ],
  [
    raceAfter("import a from './a.json' assert { type: 'json' };", { 'a.json': '1' }),
    'line 1: a game cannot use "assert" in an import',
  ],
  [MANY_FILES, 'takes the game past its limit of 500 files'],
  [raceAfter('await 1;'), 'line 1: a game cannot use "await"'],
  [raceAfter("require('fs');"), 'line 1: loading failed: a game cannot use require()'],
  [
    editedRace('noise,', 'noize,'),
    'line 1: "aif-runtime/game" gives a game no "noize". Did you mean "noise"?',
  ],
  [editedRace('500', 'length'), 'game/index.js: line 3: loading failed: length is not defined'],
  [
    editedRace("x: { kind: 'position'", "x: { kind: 'positon'"),
    'layout: state.x.kind: "positon" is not allowed',
  ],
  [editedRace("engine: 'rules'", "engin: 'rules'"), 'layout: state.laps.engin: is not a known field'],
  [editedRace('tickRate: 60', 'tickRate: 1e6'), 'layout: tickRate: must be from 1 to 1000'],
  [
    editedRace("input: 'run'", "input: 'rum'"),
    'controls[0].bindings[0]: the layout has no input "rum". Did you mean "run"?',
  ],
  [editedRace('GAMEPAD.leftX', 'GAMEPAD.leftx'), 'controls[0].bindings[0]: "inputID" is missing'],
  [
    editedRace('bindings: [', "bindings: [{ inputID: 9, input: 'run' }, "),
    'Bots play on the first controller',
  ],
  [editedRace('behaviour({', 'behavior({'), 'has no function "engines.behaviour"'],
  ...[
    ['true', 'visibility: must be'],
    ['{ hide: () => {} }', 'visibility: "hide" is not a known field. Did you mean "hides"?'],
    ['{ area: 5 }', 'visibility.area: is no function'],
    ["{ operations: { hit: 'victim' } }", 'visibility: operations.hit: "victim" is not allowed'],
    ['{ area: () => ({ x: 0, y: 0 }) }', 'visibility.area returned no rectangle'],
    ['{ hides: () => true }', 'visibility.hides returned no function'],
    ['{ hides: () => () => {} }', 'visibility.hides returned neither true nor false'],
    ['{ summary: () => () => [{}] }', 'visibility.summary returned an object that is no table'],
  ].map(([part, error]) => [editedRace('engines: {', `visibility: ${part}, engines: {`), error]),
  [editedRace('engines: {', 'engines: { wind() {},'), 'engines.wind: would never run'],
  [
    editedRace('sequentialIds(players)', 'sequentialIds(1)'),
    'initialState returned no actor for one of the 2 players',
  ],
  [
    editedRace('{ laps, x', '{ lap: laps, x'),
    'rules engine, at tick 0, returned a column "lap", which is not in the layout\'s state. Did you mean "laps"?',
  ],
  [
    editedRace('{ speed } }', '{ speed: [...speed] } }'),
    'a column "speed" of the actors that is no Float32Array',
  ],
  [
    editedRace('{ speed } }', '{ speed: speed.slice(1) } }'),
    '1 values in the column "speed" of the actors, for 2 rows',
  ],
  [editedRace('speed[row]', 'speed[row + 1]'), 'NaN in the column "x" of the actors, for the id 1'],
  [editedRace('{ columns: { speed } }', '{ speed }'), 'returned a field "speed"'],
  [
    editedRace('{ speed } }', "{}, objects: [{ name: 'a', ids: Uint32Array.of(2, 1), columns: [] }] }"),
    'ids of the table "a" that do not ascend',
  ],
  [editedRace('{ speed } }', '{}, operations: [{ source: 1 }] }'), 'Give [...packOperations'],
  [
    editedRace("column(actors, 'laps')", "column(actors, 'lap')"),
    /index.js: line 3\d: the rules engine, at tick 0, failed: there is no column "lap"/,
  ],
  [
    editedRace('=> [noise', '=> [0, noise'),
    'a bot returned something other than one finite number for each input. Return [run]',
  ],
  [editedRace('4 * (', 'Math.random() * ('), 'the behaviour engine gave two answers to one frame'],
  [editedRace('40 * id', 'Math.random()'), 'initialState gave two different states'],
  [
    editedRace('const laps =', 'x[0]++; const laps ='),
    'the rules engine changed the frame that it was given',
  ],
])('invalid game %# is refused with its place and cause', async (files, message, path = '') => {
  const error = await open(files, path).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.name).toBe('InputError');
});

test.each(['inline', 'on the disk'])('a source map that is %s is not followed', async (where) => {
  const map = JSON.stringify({ version: 3, sources: ['other.ts'], names: [], mappings: 'AAAA;AACA' });
  const url =
    where === 'inline'
      ? `data:application/json;base64,${btoa(map)}`
      : pathToFileURL(join(folderWith({ 'a.map': map }), 'a.map'));
  const files = raceAfter("import './a.js';", { 'a.js': `\nnull.a;\n//# sourceMappingURL=${url}` });
  await expect(open(files)).rejects.toThrow('game/a.js: line 2: loading failed');
});

test('Access leaves the node_modules beside a game out', async () => {
  const { files } = await openResource(folderWith({ 'index.js': RACE, 'node_modules/a/index.js': '' }));
  expect(files.map(({ path }) => path)).toEqual(['index.js']);
});

test('a damaged module is bundled, or refused with its line', async () => {
  const scraps = fc.constantFrom('', '{', '`', '"', '/*', '<', 'import ', 'export ', 'await ', ': ', '\0');
  const damage = fc.record({ at: fc.nat(RACE.length), cut: fc.nat(20), scrap: scraps });
  await fc.assert(
    fc.asyncProperty(damage, fc.constantFrom('a.js', 'a.ts'), async ({ at, cut, scrap }, name) => {
      const folder = folderWith({ [name]: RACE.slice(0, at) + scrap + RACE.slice(at + cut) });
      const outcome = await bundleForBrowser(await openResource(join(folder, name))).catch((error) => error);
      if (typeof outcome === 'string') expect(outcome).toContain('as default');
      else
        expect(outcome).toMatchObject({
          name: 'InputError',
          message: expect.stringMatching(/a\.[jt]s: (line \d+: |has no default export)/),
        });
    }),
    SEEDED,
  );
});

test("an error in a game's view has the user's file and line in its stack", async () => {
  const { game } = await open({
    'index.js': `import { view } from './view.js';\n${RACE.replace('bots:', 'view, bots:')}`,
    'view.ts': 'type A = 1;\n\nexport const view = { camera: () => null.x, draw() {} };',
  });
  expect(() => game.view.camera()).toThrow(
    expect.objectContaining({ name: 'TypeError', stack: expect.stringContaining('game/view.ts:3:') }),
  );
});

test('a browser gets only the files that the entry reaches, as one JavaScript module', async () => {
  const bundle = await bundleForBrowser(await openResource(folderWith(MIXED_PROJECT)));
  expect(bundle.match(/(?<=from ").*(?=")/g)).toEqual(['/spg/game/index.js']);
  expect(bundle).toContain('later');
  expect(bundle).not.toMatch(/unreached|type Name/);
});

test('two modules whose names differ only in their ending stay apart', async () => {
  const imports = "import { a } from './a.mjs'; import { b } from './a.ts'; const name = a + b;";
  const files = raceNamedBy(imports, { 'a.mjs': "export const a = 'ra';", 'a.ts': "export const b = 'ce';" });
  expect((await open(files)).layout.name).toBe('race');
});

test("esbuild is loaded only for a user's game, and its process ends after concurrent builds", () => {
  const urlOf = (path) => JSON.stringify(pathToFileURL(packagePath('dist', path)));
  const script = `
    import { subscribe } from 'node:diagnostics_channel';
    import { once } from 'node:events';
    import { createRequire } from 'node:module';
    import { openResource } from ${urlOf('aif/sdk/tools.js')};
    import { readGame } from ${urlOf('spg/game/loader/read-game.js')};
    const loadedEarly = Object.keys(createRequire(import.meta.url).cache).filter((path) => /esbuild/.test(path));
    const children = [];
    subscribe('child_process', ({ process }) => children.push(process));
    const game = await openResource(process.argv[1]);
    await Promise.all([readGame(game), readGame(game)]);
    const running = children.filter((child) => child.exitCode === null && child.signalCode === null);
    for (const child of running) child.ref();
    await Promise.all(running.map((child) => once(child, 'exit')));
    console.log(JSON.stringify({ loadedEarly, children: children.length }));`;
  const args = ['--input-type=module', '-e', script, folderWith({ 'index.js': RACE })];
  const output = execFileSync(process.execPath, args, { timeout: 60_000 });
  expect(JSON.parse(output)).toEqual({ loadedEarly: [], children: 1 });
});

describeWithBrowser('in Chromium', () => {
  test("a game's bundle loads under the pages' policy, and Pong's view shows the viewer's court", async () => {
    const bundles = {
      '/race.js': await bundleForBrowser(await openResource(folderWith(MIXED_PROJECT))),
      '/pong.js': await bundleForBrowser(await openResource(copyOfPong())),
    };
    const server = createServer(({ url }, response) => {
      const text = bundles[url];
      if (url === '/') respond(response, 200, 'index.html', '<canvas width="960" height="540"></canvas>');
      else if (text) respond(response, 200, url, text);
      else void servePackageFile(response, url, ['spg', 'netcode']);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage();
      await page.goto(`http://127.0.0.1:${server.address().port}/`);
      const seen = await page.evaluate(
        async (urls) => {
          const [race, pong, { initialFrame }, { drawPicture }] = await Promise.all(
            urls.map((url) => import(url)),
          );
          const game = pong.default.create({ players: 3, seed: 1 });
          const scene = {
            frame: initialFrame(pong.default.layout, game, 3),
            player: 2,
            names: [],
            events: [],
          };
          const pen = document.querySelector('canvas').getContext('2d');
          drawPicture(pen, game.view, scene, pen.canvas);
          const colourAt = (x, y) => pen.getImageData(x, y, 1, 1).data.join();
          return [race.default.layout.name, colourAt(55, 240), colourAt(904, 240), colourAt(75, 270)];
        },
        ['/race.js', '/pong.js', '/spg/game/game.js', '/spg/game/picture.js'],
      );
      expect(seen).toEqual(['race', '34,211,238,255', '251,113,133,255', '255,255,255,255']);
    } finally {
      await browser.close();
      server.close();
    }
  });
});
