import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { npmTarball } from '../support/archives.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { aimFiles, answerOf } from '../support/store.js';

const marks = folderWith();
const hooks = ['preinstall', 'install', 'postinstall', 'prepare', 'prepack'];
const scripts = Object.fromEntries(hooks.map((hook) => [hook, `touch ${marks}/${hook}`]));
const PACKAGES = {
  '@acme/calc': {
    dependencies: { factor: '^1', 'aif-runtime': '^0.1.0' },
    files: aimFiles({ imports: "import factor from 'factor';", answer: 'n * factor' }),
  },
  factor: {
    dependencies: { seven: '1', 'aif-runtime': '^0.1.0' },
    files: { 'index.js': "module.exports = require('seven');" },
  },
  seven: { files: { 'index.js': 'module.exports = 7;' } },
};

const requested = [];
const registry = createServer((request, response) => {
  const [name, file] = decodeURIComponent(request.url).slice(1).split('/-/');
  requested.push(name);
  if (!PACKAGES[name]) return response.writeHead(404).end('{}');
  const { files, dependencies } = PACKAGES[name];
  const manifest = { name, version: '1.0.0', dependencies, scripts };
  if (file) return response.end(npmTarball({ 'package.json': manifest, ...files }));
  const dist = { tarball: `http://${request.headers.host}/${name}/-/package.tgz` };
  const versions = { '1.0.0': { ...manifest, dist } };
  response.end(JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions }));
});
beforeAll(() => once(registry.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void registry.close());
beforeEach(() => void requested.splice(0));

async function install(source) {
  const url = `http://127.0.0.1:${registry.address().port}/`;
  const home = folderWith();
  const env = {
    npm_config_registry: url,
    NPM_CONFIG_REGISTRY: url,
    npm_config_noproxy: '127.0.0.1',
    npm_config_cache: home,
    npm_config_userconfig: join(home, 'npmrc'),
  };
  const { status, stdout } = await aif(['install', '--json', '--', source], { env, cwd: home });
  return { status, ...JSON.parse(stdout) };
}

test('a package comes with its dependencies, without aif-runtime, and none of their scripts runs', async () => {
  const { path, error } = await install('@acme/calc@^1');
  expect(error).toBeUndefined();
  expect(await answerOf(path, 3)).toBe(21);
  expect(readdirSync(join(path, '../node_modules'))).toEqual(['factor', 'seven']);
  expect(requested).not.toContain('aif-runtime');
  expect(readdirSync(marks)).toEqual([]);
});

test("a folder's missing dependencies are fetched, and the folder is left alone", async () => {
  const { files, dependencies } = PACKAGES['@acme/calc'];
  const packages = {
    '': { dependencies: { ...dependencies, 'aif-runtime': 'file:../far' } },
    '../far': { name: 'aif-runtime', version: '0.1.0' },
    'node_modules/aif-runtime': { resolved: '../far', link: true },
  };
  const source = folderWith({
    ...files,
    'package.json': { ...packages[''], scripts },
    'package-lock.json': { lockfileVersion: 3, packages },
  });
  const { path, error } = await install(source);
  expect(error).toBeUndefined();
  expect(await answerOf(path, 1)).toBe(7);
  expect([readdirSync(source).length, readdirSync(marks)]).toEqual([4, []]);
});

test('an unknown package is bad input, with what npm said', async () => {
  expect(await install('absent')).toEqual({
    status: 'failed',
    error: expect.stringMatching(/^absent: [^]*404/),
  });
});

test.each(['--global', './absent', 'absent.tgz'])('%s is never handed to npm', async (source) => {
  expect((await install(source)).error).toContain('no such file or folder. Give a folder');
  expect(requested).toEqual([]);
});
