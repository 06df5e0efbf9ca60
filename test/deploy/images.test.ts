import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { launchPolicyFor } from '../../aif/control/supervision/worker-slot.js';
import { pythonExecutable } from '../../aif/execution/stdio/start-program.js';
import { loadWorkflow, validateWorkflow } from '../../aif/metadata/load-workflow.js';
import { folderWith } from '../support/files.js';
import { aif, startAif } from '../support/processes.js';
import { describeWithPython, python } from '../support/programs.js';
import { upper } from './support.js';

const aimWith = (...descriptor) => folderWith({ 'aim.json': upper(...descriptor) });

/**
 * A fake container engine, which logs its arguments and runs the same program for any image. It leaves a file `oom` in
 * its working folder, as Podman's monitor may. `test:containers` uses a real engine.
 */
function fakeEngine() {
  const folder = folderWith({
    'aim.py': python({ message: 'say("send", port="Upper", message=e["message"] + "!")' }),
    engine: `#!/bin/sh\n[ "$1" != run ] || touch oom\ncd "$(dirname "$0")"\necho "$@" >> asked\n[ "$1" != run ] || exec "${pythonExecutable()}" aim.py\n`,
  });
  chmodSync(join(folder, 'engine'), 0o755);
  const file = join(folder, 'asked');
  const calls = () =>
    (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []).map((line) => line.split(' '));
  return { env: { AIF_CONTAINER_ENGINE: join(folder, 'engine') }, calls };
}

describeWithPython('an AIM that is an image', () => {
  const ResourcePolicies = [
    { Name: 'Memory', Maximum: '64_MB' },
    { Name: 'CPU:Number', Maximum: '500m' },
  ];
  const args = () => [
    'run',
    'hello',
    '--bus',
    'inline',
    '--swap',
    `Upper=${aimWith([{ Image: 'mine:1', Arguments: ['-v'] }], { ResourcePolicies })}`,
  ];

  test('is run in a sandbox, and its container is removed even after SIGKILL', async () => {
    const { env, calls } = fakeEngine();
    const { child, printed } = startAif(args(), { env });
    child.stdin.write('hi\n');
    await printed(/hi!/);
    const [run] = calls();
    const sandbox = ['--network=none', '--read-only', '--cap-drop=ALL', '--memory=64000000', '--cpus=0.5'];
    expect([run, run.slice(-2)]).toEqual([expect.arrayContaining(sandbox), ['mine:1', '-v']]);
    child.kill('SIGKILL');
    // The process that removes the container is not our child, so we have to poll.
    for (let tries = 0; tries < 500 && calls().length < 2; tries++) await setTimeout(20);
    expect(calls()[1]).toEqual([
      'rm',
      '--force',
      '--volumes',
      run.find((arg) => arg.startsWith('--name=')).slice('--name='.length),
    ]);
  });

  test.each([
    ['an absolute path', (engine) => ({ AIF_CONTAINER_ENGINE: engine })],
    ['a relative path', () => ({ AIF_CONTAINER_ENGINE: './engine' })],
    ['a name on a relative PATH', () => ({ AIF_CONTAINER_ENGINE: 'engine', PATH: `.:${process.env.PATH}` })],
  ])('leaves no file of an engine that is given as %s', async (_way, choose) => {
    const engine = fakeEngine().env.AIF_CONTAINER_ENGINE;
    const cwd = dirname(engine);
    const TMPDIR = folderWith();
    const { status, stdout } = await aif(args(), { cwd, env: { ...choose(engine), TMPDIR }, stdin: 'hi\n' });
    expect([status, stdout]).toEqual([0, 'hi!\n']);
    expect([readdirSync(cwd).sort(), readdirSync(TMPDIR)]).toEqual([['aim.py', 'asked', 'engine'], []]);
  });

  test('says how to get an engine when there is none', async () => {
    const { status, stderr } = await aif(args(), { env: { AIF_CONTAINER_ENGINE: '/nowhere' } });
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/could not be started.*Install Podman or Docker/),
    ]);
  });
});

test.each([
  [{ Image: '--privileged' }, 'Implementations[0].Image', /Name a container image/],
  [
    { Image: 'mine', BinaryName: 'index.js' },
    'Implementations[0].BinaryName',
    /absolute path inside that image/,
  ],
  [{ Arguments: [] }, 'Implementations[0]', /"BinaryName" is missing/],
])('%j is refused', (row, path, message) => {
  expect(validateWorkflow(aimWith([row])).errors).toMatchObject([
    { path, message: expect.stringMatching(message) },
  ]);
});

test('an image that joins the bus must name its program', () => {
  expect(() => loadWorkflow(aimWith([{ Image: 'mine', Protocol: 'worker' }]))).toThrow(
    /needs a "BinaryName"/,
  );
});

test('an AIM that runs in its own image needs a broker, and a worker to itself', async () => {
  const swap = ['--swap', `Upper=${aimWith([{ Image: 'mine', BinaryName: '/a.js' }])}`];
  const { stderr } = await aif(['run', 'hello', ...swap, '--bus', 'inline']);
  expect(stderr).toMatch(/runs in the image mine.*--bus nats/);
  const [aim] = loadWorkflow('hello', { swap: { Upper: swap[1].slice('Upper='.length) } }).graph.aims;
  expect(() => launchPolicyFor([aim, { ...aim, name: 'Other', image: undefined }])).toThrow(
    /Other does not.*Place them apart/,
  );
});
