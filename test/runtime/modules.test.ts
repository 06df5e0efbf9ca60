import { execFile } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';

/** Jest has a loader of its own, so this runs `script` in a real process, and returns what it gives to `report`. */
async function inProcess(files, script) {
  const loader = pathToFileURL(packagePath('dist/aif/execution/modules/load-aim.js')).href;
  const source = `
    import { writeFileSync as write } from 'node:fs';
    import { resolve } from 'node:path';
    import { importAim } from '${loader}';
    const load = (file) => importAim({ module: resolve(file) }).then(({ setup }) => setup()).catch((error) => error.stack);
    const report = (...values) => console.log(JSON.stringify(values));
    ${script}`;
  const options = { cwd: folderWith(files) };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module', '-e', source],
    options,
  );
  return JSON.parse(stdout);
}

const aim = (head, value) =>
  `import { defineAim } from 'aif-runtime/sdk';\n${head}\nexport default defineAim(() => ${value});`;

test('TypeScript loads with no build and no install, and its errors have their lines', async () => {
  const files = {
    'index.ts': aim(
      `import { A, type T } from './a.js'; import { b } from './lib/b.ts'; import { c } from './c';
       import { deadReckon } from 'aif-runtime/netcode';`,
      '[A.One as T, b, c, typeof deadReckon]',
    ),
    'a.ts': 'export enum A { One = 1 }\nexport type T = number;',
    'lib/b.ts': "export { b } from '../plain.mjs';",
    'plain.mjs': 'export const b = 2;',
    'c.ts': '\uFEFF// As Windows saves it.\r\nexport const c: number = 3;\r\n',
    'throws.ts': aim('interface I {\n  a: 1;\n}', '{ throw new Error("here"); }'),
    'syntax.ts': '\n\nconst x: = 1;',
    'subpath.mjs': "import 'aif-runtime/absent';",
  };
  const script =
    "for (const file of ['index.ts', 'throws.ts', 'syntax.ts', 'subpath.mjs']) all.push(await load(file));";
  expect(await inProcess(files, `const all = []; ${script} report(...all);`)).toEqual([
    [1, 2, 3, 'function'],
    expect.stringMatching(/here\n.*throws\.ts:5:/),
    expect.stringMatching(/cannot load .*syntax\.ts.*\(3:\d+\)\n/),
    expect.stringMatching(/subpath '\.\/absent' is not defined/),
  ]);
});

test('an edit is picked up, while packages and unedited files load once', async () => {
  const files = {
    'index.mjs': aim("import { n } from './n.mjs'; import 'dep'; globalThis.own++;", '[n, own, dep]'),
    'n.mjs': 'export const n = 1;',
    'node_modules/dep/index.js': 'globalThis.dep++;',
  };
  const script = `
    Object.assign(globalThis, { own: 0, dep: 0 });
    const [first, again] = [await load('index.mjs'), await load('index.mjs')];
    write('n.mjs', "export { n } from './late.mjs';");
    const missing = await load('index.mjs');
    write('late.mjs', 'export const n = 2;');
    report(first, again, missing, await load('index.mjs'));`;
  expect(await inProcess(files, script)).toEqual([
    [1, 1, 1],
    [1, 1, 1],
    expect.stringContaining('late.mjs'),
    [2, 2, 1],
  ]);
});

test("CommonJS gets the runtime and its edits too, and an AIM's own copy of the runtime wins", async () => {
  const files = {
    'index.cjs':
      "const n = require('./n.cjs'); module.exports = require('aif-runtime/sdk').defineAim(() => n);",
    'n.cjs': 'module.exports = 1;',
    'own/index.mjs': aim('', '0'),
    'own/node_modules/aif-runtime/package.json': { exports: { './sdk': './sdk.mjs' } },
    'own/node_modules/aif-runtime/sdk.mjs':
      "export const defineAim = () => ({ sdkVersion: 1, setup: () => 'own' });",
  };
  const script = `
    const first = await load('index.cjs');
    write('n.cjs', 'module.exports = 2;');
    report(first, await load('index.cjs'), await load('own/index.mjs'));`;
  expect(await inProcess(files, script)).toEqual([1, 2, 'own']);
});
