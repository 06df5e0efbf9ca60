import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { BROKER_IMAGE, IMAGE, imageWith, podman, ULIMITS } from './podman.js';
import {
  deployOnLoopback,
  moduleThat,
  PROJECT_ARGUMENTS,
  PROJECT_OUTPUT,
  start,
  unescaped,
  upper,
  userProject,
} from './support.js';

const containers = [];
afterEach(
  () => containers.length > 0 && podman('rm', '--force', '--volumes', '--time=0', ...containers.splice(0)),
);

/** The arguments of `podman run` that match a Compose service, except for its network, restarts and init process. */
function runArguments(cwd, compose, service) {
  const { memory, cpus } = service.deploy?.resources.limits ?? {};
  const each = (flag, values = []) => values.filter(Boolean).map((value) => `--${flag}=${value}`);
  const volume = (given) =>
    given.source ? `${resolve(cwd, given.source)}:${given.target}:ro` : given.split(':').at(-1);
  return [
    '--network=host',
    '--pull=never',
    '--interactive',
    ...ULIMITS,
    `--user=${service.user}`,
    `--read-only=${service.read_only}`,
    '--read-only-tmpfs=false',
    ...each('cap-drop', service.cap_drop),
    ...each(
      'security-opt',
      service.security_opt.map((option) => option.replace(':true', '')),
    ),
    ...each('tmpfs', service.tmpfs),
    ...each('memory', [memory]),
    ...each('cpus', [cpus]),
    ...each('cpu-shares', [service.cpu_shares]),
    ...each(
      'env',
      Object.entries(service.environment ?? {}).map((pair) => pair.join('=')),
    ),
    ...each('volume', service.volumes.map(volume)),
    ...each(
      'volume',
      service.secrets.map((name) => `${resolve(cwd, compose.secrets[name].file)}:/run/secrets/${name}:ro`),
    ),
    `--entrypoint=${service.entrypoint[0]}`,
    service.image,
    ...service.command.map(unescaped),
  ];
}

async function up(cwd, args) {
  const compose = await deployOnLoopback(cwd, [...args, '--image', IMAGE, '--broker-image', BROKER_IMAGE]);
  const run = ([service, settings]) => {
    const name = `aif-test-${service}-${randomUUID()}`;
    containers.push(name);
    return [
      service,
      {
        name,
        ...start('podman', ['run', `--name=${name}`, ...runArguments(cwd, compose, settings)], { cwd }),
      },
    ];
  };
  return Object.fromEntries(Object.entries(compose.services).map(run));
}

test('spg-online, with each AIM in a container, plays the match that it plays in one process', async () => {
  const match = ['spg-online', '--set', 'ticks=300', '--set', 'clock=stepped'];
  const { controller, pe } = await up(folderWith(), match);
  const [deployed, local] = await Promise.all([controller.ended, aif(['run', ...match, '--bus', 'inline'])]);
  expect(deployed).toMatchObject({ status: 0 });
  expect(JSON.parse(deployed.stdout)).toMatchObject({
    ticks: 300,
    stateHash: JSON.parse(local.stdout).stateHash,
  });
  podman('healthcheck', 'run', pe.name);
  podman('stop', pe.name);
  expect(await pe.ended).toMatchObject({ status: 0 });
}, 400_000);

test("the user's own files reach a worker, and an AIM runs from its own image", async () => {
  const Image = imageWith('deployed', { 'index.mjs': moduleThat('text.toUpperCase()') });
  const own = folderWith({ 'aim.json': upper([{ Image, BinaryName: '/aim/index.mjs' }]) });
  const { controller } = await up(userProject(), [...PROJECT_ARGUMENTS, '--swap', `Upper=${own}`]);
  controller.child.stdin.end('hi\n');
  expect(await controller.ended).toMatchObject({ status: 0, stdout: PROJECT_OUTPUT });
});

test('the image is not root, and is unhealthy while no aif runs in it', async () => {
  const run = (...args) => start('podman', ['run', '--rm', '--network=host', ...ULIMITS, ...args]).ended;
  expect(await run('--entrypoint=node', IMAGE, '-p', 'process.getuid() + ""')).toMatchObject({
    stdout: '1000\n',
  });
  expect(await run(IMAGE, 'health')).toMatchObject({ status: 1 });
});
