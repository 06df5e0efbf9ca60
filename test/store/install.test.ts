import {
  appendFileSync,
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { findInstalled, installAim, listInstalled, uninstallAim, verifyInstalled } from '../../aif/index.js';
import { PACKAGE_LIMITS, PackageBudget } from '../../aif/store/limits.js';
import { npmTarball, tarball } from '../support/archives.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { aimFiles, answerOf, useFreshStore } from '../support/store.js';

useFreshStore();

const stored = () => readdirSync(join(process.env.AIF_HOME, 'store'));
const archive = (bytes) => join(folderWith({ 'aim.tgz': bytes }), 'aim.tgz');
const library = (name, main, more = {}) => ({ name, version: '1.0.0', main, ...more });

describe('a folder', () => {
  test('runs from the store after its source is gone, without what tools left in it', async () => {
    const toolFiles = { '.git/HEAD': 'x', '.aif/x': 'x', '__pycache__/a.pyc': 'x', '.npmrc': 'x' };
    const source = folderWith({ ...aimFiles(), ...toolFiles });
    const { name, path } = await installAim(source);
    rmSync(source, { recursive: true });
    expect([name, findInstalled('Calc')]).toEqual(['Calc', path]);
    expect(readdirSync(dirname(path))).toEqual(['aim.json', 'index.mjs']);
    expect(await answerOf(path, 4)).toBe(8);
  });

  test('takes the dependencies that it would load: hoisted, linked, and two versions of one', async () => {
    const imports = "import a from 'a'; import b from 'b';";
    const own = Object.entries(aimFiles({ imports, answer: 'a + b' })).map(([path, body]) => [
      `aim/${path}`,
      body,
    ]);
    const source = folderWith({
      ...Object.fromEntries(own),
      'aim/package.json': {
        dependencies: { a: 'file:../a', b: '1', 'aif-runtime': 'file:../../nowhere' },
        devDependencies: { tool: '1' },
      },
      'aim/node_modules/tool/index.js': '',
      'a/package.json': library('a', 'main.js', { dependencies: { b: '2' } }),
      'a/main.js': "module.exports = require('b') * 10;",
      'a/node_modules/b/index.js': 'module.exports = 2;',
      'node_modules/b/index.js': 'module.exports = 1;',
    });
    symlinkSync('../../a', join(source, 'aim/node_modules/a'));
    const { path } = await installAim(join(source, 'aim'));
    rmSync(source, { recursive: true });
    expect(readdirSync(join(path, '../node_modules'))).toEqual(['a', 'b']);
    expect(await answerOf(path, 0)).toBe(21);
  });

  test('keeps a link within it, copies what an outer one leads to, and refuses a loop', async () => {
    const [source, other] = [folderWith(aimFiles()), folderWith({ 'data/x.txt': 'far' })];
    symlinkSync(join(source, 'index.mjs'), join(source, 'alias.mjs'));
    symlinkSync(join(other, 'data'), join(source, 'data'));
    symlinkSync('nothing', join(source, 'dangling'));
    const { path } = await installAim(source);
    symlinkSync(source, join(other, 'data/back'));
    await expect(installAim(source)).rejects.toThrow('the link "data/back" leads to a folder that holds it');
    for (const folder of [source, other]) rmSync(folder, { recursive: true });
    expect(readFileSync(join(path, '../data/x.txt'), 'utf8')).toBe('far');
    expect(await answerOf(path, 1)).toBe(2);
    expect(existsSync(join(path, '../alias.mjs'))).toBe(true);
  });

  test.each([
    [{ Ports: [{ Name: 'In', Direction: 'Input', RecordType: 'int33' }] }, 'aim.json: Ports[0].RecordType'],
    [{ Implementations: [{ BinaryName: '../index.mjs' }] }, '"BinaryName" lies outside the package'],
    [{ Implementations: [{ BinaryName: 'dist/index.js' }] }, 'dist/index.js does not exist. Build it'],
    [{ Implementations: [{ BinaryName: 'index.mjs', Protocol: 'stdio' }] }, 'index.mjs is not executable'],
    [{ Implementations: [] }, 'it names no code'],
    [{ ImportTypes: ['../types.json'] }, 'ImportTypes[0]: "../types.json" lies outside the package'],
  ])('is refused with %j, and nothing is stored', async (fields, message) => {
    const source = folderWith(aimFiles(fields));
    const error = await installAim(source).catch((thrown) => thrown);
    expect([error.name, error.message]).toEqual(['InputError', expect.stringContaining(message)]);
    expect(error.message).toContain(`${source}/aim.json`);
    expect(error.message).not.toContain('.tmp');
    expect(stored()).toEqual([]);
  });
});

describe('a single file', () => {
  test('is installed under its own name, with its execute bit', async () => {
    const file = join(folderWith({ 'echo.sh': '#!/bin/sh\ncat' }), 'echo.sh');
    await expect(installAim(file)).rejects.toThrow('chmod +x');
    chmodSync(file, 0o700);
    await installAim(file);
    expect(statSync(findInstalled('echo')).mode & 0o777).toBe(0o755);
  });

  test('is refused if it imports what would not come with it', async () => {
    const folder = folderWith({
      'alone.mjs': "import fs from 'node:fs';\nimport { defineAim } from 'aif-runtime/sdk';",
      'needy.mjs': "import {\n  help,\n} from './helper.mjs';",
    });
    expect((await installAim(join(folder, 'alone.mjs'))).name).toBe('alone');
    await expect(installAim(join(folder, 'needy.mjs'))).rejects.toThrow('it imports "./helper.mjs"');
  });
});

describe('the pin', () => {
  test('is the same for the same files from anywhere, and differs by a path, a byte or an execute bit', async () => {
    const files = {
      'index.mjs': aimFiles()['index.mjs'],
      'aim.json': JSON.stringify(aimFiles()['aim.json']),
    };
    const hashOf = async (source) => (await installAim(source)).hash;
    const first = await hashOf(folderWith({ ...files, a: '1' }));
    expect(await hashOf(archive(npmTarball({ a: '1', ...files })))).toBe(first);
    const executable = folderWith({ ...files, a: '1' });
    chmodSync(join(executable, 'a'), 0o755);
    const others = [folderWith({ ...files, b: '1' }), folderWith({ ...files, a: '2' }), executable];
    expect(new Set([first, ...(await Promise.all(others.map(hashOf)))]).size).toBe(4);
    await expect(installAim(executable, { hash: first })).rejects.toThrow(`--hash asks for ${first}`);
  });

  test.each([
    ['index.mjs: was changed', (at) => appendFileSync(at('index.mjs'), ' ')],
    ['index.mjs: was changed', (at) => chmodSync(at('index.mjs'), 0o755)],
    ['index.mjs: was removed', (at) => rmSync(at('index.mjs'))],
    ['.extra: was added', (at) => writeFileSync(at('.extra'), '')],
    ['has version 2', (at) => writeFileSync(at('../manifest.json'), '{"version": 2}')],
    [
      'its manifest was changed',
      (at) => {
        const manifest = JSON.parse(readFileSync(at('../manifest.json'), 'utf8'));
        delete manifest.files['index.mjs'];
        rmSync(at('index.mjs'));
        writeFileSync(at('../manifest.json'), JSON.stringify(manifest));
      },
    ],
  ])('refuses with "%s", until it is installed again', async (message, damage) => {
    const source = folderWith(aimFiles());
    const { path } = await installAim(source);
    verifyInstalled(path);
    damage((name) => join(dirname(path), name));
    expect(() => verifyInstalled(path)).toThrow(message);
    await installAim(source);
    verifyInstalled(path);
  });
});

describe('versions', () => {
  test('a new one leaves the old in place, to be named by its hash and removed alone', async () => {
    const old = await installAim(folderWith(aimFiles()));
    const { ino } = statSync(old.path);
    await installAim(folderWith(aimFiles()));
    const fresh = await installAim(folderWith(aimFiles({ answer: 'n * 3' })));
    expect(statSync(old.path).ino).toBe(ino);
    const found = ['Calc', `Calc@${old.hash.slice(0, 8)}`, `Calc@${old.hash}`, 'Other', '../store/Calc'];
    expect(found.map(findInstalled)).toEqual([fresh.path, old.path, old.path, undefined, undefined]);
    expect(() => findInstalled(`Calc@${old.hash.slice(0, 16)}00000000`)).toThrow('no installed version');
    await expect(uninstallAim(`Calc@${fresh.hash}`)).rejects.toThrow('is the current version');
    await uninstallAim(`Calc@${old.hash}`);
    expect(listInstalled()).toEqual([fresh]);
    await uninstallAim('Calc');
    expect(stored()).toEqual([]);
  });

  test('installs at the same time leave every version whole', async () => {
    const sources = [1, 1, 1, 2, 2, 3].map((factor) => folderWith(aimFiles({ answer: `n * ${factor}` })));
    await Promise.all(sources.map((source) => installAim(source)));
    const all = listInstalled();
    all.forEach(({ path }) => verifyInstalled(path));
    expect([all.length, all.filter(({ isCurrent }) => isCurrent).length, stored()]).toEqual([3, 1, ['Calc']]);
  });

  test.each(['../up', '.hidden', 'a@b', ''])('the name %j is refused', (name) =>
    expect(installAim(folderWith(aimFiles()), { name })).rejects.toThrow('cannot name an installed AIM'),
  );
});

describe('an archive', () => {
  const validEntries = Object.entries(aimFiles()).map(([path, body]) => ({ path, body }));
  const symlink = (path, linkpath) => ({ path, type: 'SymbolicLink', linkpath });

  test('keeps execute bits and links that stay inside', async () => {
    const extra = [
      { path: 'bin/run', mode: 0o4755, body: 'x' },
      { path: 'hard', type: 'Link', linkpath: 'bin/run' },
      symlink('bin/up', '../index.mjs'),
    ];
    const { path } = await installAim(archive(tarball([...validEntries, ...extra])));
    expect(statSync(join(path, '../hard')).mode & 0o7777).toBe(0o755);
    expect(readFileSync(join(path, '../bin/up'), 'utf8')).toBe(aimFiles()['index.mjs']);
  });

  test.each([
    ['"a/../../x" leads out', [{ path: 'a/../../x' }]],
    ['"C:/x" leads out', [{ path: 'C:/x' }]],
    ['has a backslash', [{ path: '..\\x' }]],
    ['"out" is a link to "../.."', [symlink('out', '../..')]],
    ['"in/x" would be written through the link "in"', [symlink('in', '.'), { path: 'in/x' }]],
    ['"b" is a link to "a/.."', [symlink('a', '.'), symlink('b', 'a/..')]],
    ['"a" is a link, and also a file or a folder', [{ path: 'a/x' }, symlink('a', 'b')]],
    ['"hard" is a hard link to "../x"', [{ path: 'hard', type: 'Link', linkpath: '../x' }]],
    ['"tty" is a CharacterDevice', [{ path: 'tty', type: 'CharacterDevice' }]],
    ['"pipe" is a FIFO', [{ path: 'pipe', type: 'FIFO' }]],
    ['"huge" is past the limit', [{ path: 'huge', size: 3 * 1024 ** 3 }]],
    ['deeper than the limit', [{ path: `${'d/'.repeat(70)}x` }]],
  ])('is refused because %s', async (message, entries) => {
    await expect(installAim(archive(tarball([...validEntries, ...entries])))).rejects.toThrow(message);
    expect([readdirSync(process.env.AIF_HOME), stored()]).toEqual([['store'], []]);
  });

  test('cannot reach a folder by its absolute path, as an entry, a link or a dependency', async () => {
    const other = folderWith();
    const dependency = { path: 'package.json', body: { dependencies: { x: `file:${other}` } } };
    for (const entry of [{ path: `${other}/x` }, symlink('out', other), dependency])
      await expect(installAim(archive(tarball([...validEntries, entry])))).rejects.toThrow(other);
    expect(readdirSync(other)).toEqual([]);
  });

  test('that is cut short, or is none, is refused by name', async () => {
    for (const bytes of [tarball(validEntries).subarray(0, 150), 'text', ''])
      await expect(installAim(archive(bytes))).rejects.toThrow('aim.tgz: cannot be installed');
  });
});

test('a package is refused at its first entry past the limit', () => {
  const budget = new PackageBudget();
  for (let count = 0; count < PACKAGE_LIMITS.entries; count++) budget.spend('file', 0);
  expect(() => budget.spend('last', 0)).toThrow('"last" is past the limit of 100000 entries');
});

test('the commands install, list and uninstall', async () => {
  const options = { env: { AIF_HOME: process.env.AIF_HOME } };
  const json = async (...args) => JSON.parse((await aif([...args, '--json'], options)).stdout);
  const installed = await json('install', folderWith(aimFiles()), '--name', 'mine');
  expect(await json('install', '--list')).toEqual({ installed: [installed] });
  expect(await json('uninstall', 'mine')).toEqual({ removed: [`mine@${installed.hash.slice(0, 16)}`] });
  expect(await aif(['uninstall', 'mine'], options)).toMatchObject({ status: 2, stdout: '' });
});

test.each(['sha256:', 'SHA256-'])('--hash takes a hash that starts with %s', async (prefix) => {
  const source = folderWith(aimFiles());
  const { hash } = await installAim(source);
  const env = { AIF_HOME: process.env.AIF_HOME };
  const result = await aif(['install', source, '--hash', `${prefix}${hash}`], { env });
  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining(hash) });
});

test('where a folder hides an installed AIM, install names the pin and --swap warns', async () => {
  const cwd = folderWith({ 'mine.tgz': 'x' });
  const run = (...args) => aif(args, { cwd, env: { AIF_HOME: process.env.AIF_HOME }, stdin: 'a\n' });
  const swapped = (name) => run('run', 'hello', '--bus', 'inline', '--swap', `Upper=${name}`);
  await run('new', 'mine');
  const [, pinned] = /--swap AIM=(mine@\w+)/.exec((await run('install', './mine')).stdout);
  expect(await swapped(pinned)).toMatchObject({ stdout: '1: A\n', stderr: '' });
  expect((await swapped('mine')).stderr).toContain('this is used, and not the installed "mine"');
  expect((await swapped('mine.tgz')).stderr).toContain('is an archive. Install it with "aif install"');
});
