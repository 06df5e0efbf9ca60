import { readdirSync } from 'node:fs';
import { folderWith } from '../support/files.js';
import { aif, descendantsOf, startAif } from '../support/processes.js';
import { hostEngine, imageWith } from './podman.js';
import { moduleThat, upper } from './support.js';

/** An AIM that evaluates each text as JavaScript and sends the result. It never exits by itself. */
const PROGRAM = `const fs = require('node:fs');
const say = (action, fields) => console.log(JSON.stringify({ action, ...fields }));
const attempt = (text) => { try { return String(eval(text)); } catch (error) { return error.code ?? text; } };
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { event, id, message } = JSON.parse(line);
  if (event === 'hello') say('hello', { protocol: 1 });
  if (event === 'message') say('send', { port: 'Upper', message: attempt(message) });
  say('done', { id });
});
setInterval(() => undefined, 1000);`;

const kinds = {};
beforeAll(() => {
  const files = { 'main.cjs': PROGRAM, 'index.mjs': moduleThat('String(eval(text))') };
  const Image = imageWith('aim', files, 'ENTRYPOINT ["node", "/aim/main.cjs"]');
  const ResourcePolicies = [{ Name: 'Memory', Maximum: '64_MB' }];
  kinds.program = folderWith({ 'aim.json': upper([{ Image }], { ResourcePolicies }) });
  kinds.module = folderWith({ 'aim.json': upper([{ Image, BinaryName: '/aim/index.mjs' }]) });
});

const hello = (kind) => ['run', 'hello', '--swap', `Upper=${kinds[kind]}`];

test('a program in an image has a read-only root, no capability and none of our environment', async () => {
  const { env, names, remaining } = hostEngine();
  const questions = {
    'fs.writeFileSync("/state/x", "")': 'EROFS',
    'fs.writeFileSync("/tmp/x", "")': 'undefined',
    '/CapBnd:\\s*(\\w+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1]': '0000000000000000',
    'process.env.AIF_BUS_URL': 'undefined',
  };
  const { status, stdout } = await aif(hello('program'), { env, stdin: Object.keys(questions).join('\n') });
  expect([status, stdout.trim().split('\n')]).toEqual([0, Object.values(questions)]);
  expect([names().length, remaining()]).toEqual([1, []]);
});

test('it is held to the memory of its descriptor, and leaves no file in our folder', async () => {
  const cwd = folderWith();
  const { status, stderr } = await aif(hello('program'), {
    ...hostEngine(),
    cwd,
    stdin: 'Buffer.alloc(2e8, 1).length\n',
  });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/passes its memory limit/)]);
  expect(readdirSync(cwd)).toEqual([]);
});

test('a module in an image that is built from ours runs in that image', async () => {
  const { env, remaining } = hostEngine();
  const ending = await aif(hello('module'), { env, stdin: 'process.argv[1]\n' });
  expect(ending).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\/opt\/aif\//) });
  expect(remaining()).toEqual([]);
});

test('an image passes aif conform, which leaves no container', async () => {
  const { env, remainingAfterWait } = hostEngine();
  const { stdout } = await aif(['conform', kinds.program, '--json', '--timeout', '60'], { env });
  expect(JSON.parse(stdout)).toMatchObject({ ok: true });
  expect(await remainingAfterWait()).toEqual([]);
}, 400_000);

test.each([
  ['program', 'controller'],
  ['program', 'worker'],
  ['module', 'controller'],
])('the container of a %s does not outlive SIGKILL of its %s', async (kind, victim) => {
  const { env, remaining, remainingAfterWait } = hostEngine();
  const { child, printed } = startAif(hello(kind), { env });
  child.stdin.write('6 * 7 + "!"\n');
  await printed(/42!/);
  expect(remaining()).toHaveLength(1);
  const worker = descendantsOf(child.pid).find(({ command }) => command.includes('worker-main'));
  process.kill(victim === 'worker' ? worker.pid : child.pid, 'SIGKILL');
  expect(await remainingAfterWait()).toEqual([]);
});
