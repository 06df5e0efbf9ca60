import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { compileCodec } from '../../aif/communication/codec/codec.js';
import { pythonExecutable } from '../../aif/execution/stdio/start-program.js';
import { conform } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { EMPTY_VALUES, generateMessage, seededValues } from '../../aif/tools/conformance/generate-message.js';
import { scaffoldAim } from '../../aif/tools/scaffold/scaffold.js';
import { folderWith, SEEDED } from '../support/files.js';
import { aif, untilGone } from '../support/processes.js';
import { describeWithPython, python } from '../support/programs.js';
import { anyType } from '../support/wire-types.js';
import { descriptor, input, output } from '../support/workflows.js';

const run = promisify(execFile);
const ECHO = "aim.on('In', (n) => aim.send('Out', n));";
const SUM = "let sum = 0; aim.on('In', (n) => aim.send('Out', (sum += n)));";

function writeAim(code, files = {}, BinaryName = 'index.mjs') {
  return folderWith({
    'aim.json': descriptor('Mine', {
      Ports: [input('In'), output('Out')],
      Implementations: [{ BinaryName }],
    }),
    'index.mjs': `import { defineAim } from 'aif-runtime/sdk';\nexport default defineAim(async (aim) => {${code}});`,
    ...files,
  });
}

async function failuresOf(folder, options = {}) {
  const { checks, ok } = await conform(folder, { bus: 'inline', ...options });
  const failures = checks
    .filter(({ status }) => status === 'failed')
    .map(({ name, detail }) => `${name}: ${detail}`);
  expect(checks).toHaveLength(7);
  expect({ ok, failures }).toMatchObject({ ok: failures.length === 0 });
  return failures;
}

describe('aif new', () => {
  async function expectToConform(cwd, language) {
    expect((await aif(['new', 'My AIM (2)', '--language', language], { cwd })).status).toBe(0);
    const folder = join(cwd, 'My AIM (2)');
    const files = readdirSync(folder);
    const { status, stdout } = await aif(['conform', 'My AIM (2)', '--json'], { cwd });
    expect(JSON.parse(stdout).checks.filter((check) => check.status !== 'passed')).toEqual([]);
    expect(status).toBe(0);
    expect(readdirSync(folder)).toEqual(files);
    expect(files).toContain('.gitignore');
    return folder;
  }

  test('makes TypeScript that conforms, and passes its own test and type check', async () => {
    const cwd = await expectToConform(folderWith(), 'typescript');
    // What `npm install` would put there.
    const { devDependencies } = JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'));
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(devDependencies['aif-runtime'].replace('file:', ''), join(cwd, 'node_modules/aif-runtime'));
    symlinkSync(packagePath('node_modules/@types'), join(cwd, 'node_modules/@types'));
    expect((await run(process.execPath, ['--test'], { cwd })).stdout).toMatch(/pass 1/);
    await run(process.execPath, [packagePath('node_modules/typescript/bin/tsc')], { cwd });
  });

  describeWithPython('in Python', () => {
    test('makes a program that conforms, and passes its own test', async () => {
      const cwd = await expectToConform(folderWith(), 'python');
      expect((await run(pythonExecutable(), ['-m', 'unittest'], { cwd })).stderr).toMatch(/Ran 2 tests/);
    });
  });

  test('writes nothing if one of its files is there', async () => {
    const folder = folderWith({ 'README.md': 'mine' });
    await expect(scaffoldAim(folder, 'python')).rejects.toThrow('already has README.md');
    expect(readdirSync(folder)).toEqual(['README.md']);
  });
});

describe('aif conform', () => {
  const samples = (messages, more) => ({ 'samples.json': { version: 1, messages, ...more } });
  const onIn = (...messages) => messages.map((message) => ({ port: 'In', message }));

  test.each([
    ['an invalid descriptor', '', { 'aim.json': '{"Ports": 1}' }, /^metadata: .*aim.json/],
    [
      'a sample of the wrong type',
      ECHO,
      samples(onIn(1, 'x')),
      /^metadata: .*samples.json: messages\[1\]: .*whole/,
    ],
    ['a set-up that throws', 'throw new Error("no")', {}, /^handshake: Mine failed to start: no/],
    ['an input with no handler', '', {}, /^types: input In has no handler/],
    [
      'an output of the wrong type',
      "aim.on('In', () => aim.send('Out', 'x'))",
      {},
      /^types: sample 1, on In: .*Out/,
    ],
    [
      'an exit',
      "aim.on('In', () => process.exit(0))",
      {},
      /^types: its process exited with status 0. Look for/,
    ],
    [
      'a stop that throws',
      `${ECHO} return { stop() { throw new Error('no'); } }`,
      {},
      /^stop: Mine failed: no/,
    ],
    [
      'state lost in a pause',
      `${SUM} return { resume() { sum = 0; } }`,
      {},
      /^pause: after a pause, Out\[0\] is/,
    ],
    [
      'state lost in a restore',
      `${SUM} return { snapshot: () => sum, restore() {} }`,
      {},
      /^snapshot: .*Out\[0\]/,
    ],
    [
      'an error on zero',
      "aim.on('In', (n) => aim.send('Out', Math.round(9 / n)))",
      {},
      /^bad message: empty/,
    ],
    [
      'sends while paused',
      `${ECHO} return { pause() { setInterval(() => aim.send('Out', 1), 5); } }`,
      {},
      /^pause: .*while it was paused/,
    ],
    [
      'silence after a bad message',
      "let on = true; aim.on('In', (n) => { if ((on &&= n > 0)) aim.send('Out', n); })",
      samples(onIn(1, 2), { badMessages: onIn(-1) }),
      /^bad message: .*answered nothing after/,
    ],
  ])('fails %s, and nothing else', async (_, code, files, failure) => {
    expect(await failuresOf(writeAim(code, files))).toEqual([expect.stringMatching(failure)]);
  });

  test('does not hang on an endless loop in its own process', async () => {
    const failures = await failuresOf(writeAim("aim.on('In', () => { for (;;); })"), { timeoutMs: 4000 });
    expect(failures).toEqual([expect.stringMatching(/^types: it blocked its process/)]);
  });

  (process.platform === 'linux' ? test : test.skip)('finds a leaked process, and kills it', async () => {
    const code = `(await import('node:child_process')).spawn('sleep', ['600'], { detached: true }); ${ECHO}`;
    const [failure] = await failuresOf(writeAim(code));
    expect(failure).toMatch(/^stop: it left process \d+ running: sleep 600/);
    expect(await untilGone([Number(/\d+/.exec(failure))])).toEqual([]);
  });

  test('passes a random AIM, and one that takes only its own samples', async () => {
    const code = "aim.on('In', (n) => aim.send('Out', n === 77 ? Math.floor(Math.random() * 1e9) : 'wrong'))";
    expect(await failuresOf(writeAim(code, samples(onIn(77, 77))))).toEqual([]);
  });

  test('warns of an AIM that sends nothing', async () =>
    expect(await conform(writeAim("aim.on('In', () => {})"), { bus: 'inline' })).toMatchObject({
      ok: true,
      warnings: [expect.stringContaining('it sent nothing')],
    }));

  test('passes a built-in engine', async () => expect(await failuresOf('PE')).toEqual([]));

  describeWithPython('on a program', () => {
    test('fails one that takes an unknown event for a message', async () => {
      const known = '("hello", "start", "stop", "pause", "resume", "message")';
      const source = python({ message: 'send(1)' }).replace(
        '    say("done"',
        `    assert e["event"] in ${known}\n$&`,
      );
      expect(await failuresOf(writeAim('', { 'main.py': source }, 'main.py'))).toEqual([
        expect.stringMatching(/^bad message: an unknown event: .*AssertionError/s),
      ]);
    });
  });

  test('exits with 1 for a failed check, and refuses an unknown implementation or parameter', async () => {
    const { status, stdout } = await aif(['conform', writeAim('', { 'aim.json': '{' })]);
    expect([status, stdout]).toEqual([1, expect.stringMatching(/^FAILED +metadata: .*\nskipped +handshake/)]);
    await expect(conform(folderWith())).rejects.toMatchObject({ name: 'InputError' });
    await expect(conform(writeAim(''), { set: { absent: 1 } })).rejects.toThrow('--set absent');
  });

  test('generates messages of any type', () => {
    const check = (type, seed) => {
      for (const source of [seededValues(seed), EMPTY_VALUES])
        compileCodec(type).encode(generateMessage(type, source));
      expect(generateMessage(type, seededValues(seed))).toEqual(generateMessage(type, seededValues(seed)));
    };
    fc.assert(fc.property(anyType, fc.string(), check), SEEDED);
    const schema = {
      required: ['kind', 'list'],
      properties: {
        kind: { const: 'a' },
        list: { type: 'array', minItems: 2, items: { $ref: '#/$defs/n' } },
      },
      $defs: { n: { anyOf: [{ type: 'integer', minimum: 50 }] } },
    };
    expect(generateMessage({ kind: 'json', schema }, seededValues(''))).toEqual({
      kind: 'a',
      list: [50, 50],
    });
  });
});
