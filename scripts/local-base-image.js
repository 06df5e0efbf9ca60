// Makes a base image from this machine's own programs, so that the Dockerfile can be built without an image registry.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { run, say } from './shell.js';

const PROGRAMS = ['sh', 'env', 'tar', 'gzip', 'mkdir', 'chown', 'ln', 'mv'];

const output = (command, ...args) => execFileSync(command, args, { encoding: 'utf8' }).trim();
const pathOf = (program) => output('sh', '-c', `command -v ${program}`);

/** Builds a minimal root file system with these programs, their shared libraries and npm. */
function buildRootFileSystem(root, programs) {
  const copy = (from, to = from) => cpSync(realpathSync(from), join(root, to), { recursive: true });
  for (const program of programs) {
    copy(program, `/usr/bin/${basename(program)}`);
    // ldd fails on a static program, which needs nothing.
    for (const library of spawnSync('ldd', [program], { encoding: 'utf8' }).stdout.match(/\/\S+/g) ?? [])
      copy(library);
  }
  copy(dirname(dirname(realpathSync(pathOf('npm')))), '/usr/lib/npm');
  symlinkSync('../lib/npm/bin/npm-cli.js', join(root, 'usr/bin/npm'));
  symlinkSync('usr/bin', join(root, 'bin'));
  for (const folder of ['etc', 'root', 'tmp', 'var/tmp']) mkdirSync(join(root, folder), { recursive: true });
  for (const folder of ['tmp', 'var/tmp']) chmodSync(join(root, folder), 0o1777);
  chmodSync(root, 0o755);
  writeFileSync(join(root, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/tmp:/bin/sh\n');
  // The image gets this machine's registry and certificates, so that its build can install packages.
  const authorities = process.env.NODE_EXTRA_CA_CERTS;
  if (authorities) copy(authorities, '/etc/authorities.pem');
  const registry = `registry=${output('npm', 'config', 'get', 'registry')}\n`;
  writeFileSync(join(root, 'root/.npmrc'), registry + (authorities ? 'cafile=/etc/authorities.pem\n' : ''));
}

/**
 * Builds the image if it is missing, and returns its name. It has nats-server too, and so serves as the broker's
 * image.
 */
export function localBaseImage(natsServer) {
  const name = `localhost/aif-test-base:${process.version}`;
  if (run('podman', ['image', 'exists', name], { isProbe: true })) return name;
  say(`Making ${name}`);
  const scratch = mkdtempSync(join(tmpdir(), 'aif-base-'));
  try {
    buildRootFileSystem(join(scratch, 'root'), [process.execPath, natsServer, ...PROGRAMS.map(pathOf)]);
    writeFileSync(
      join(scratch, 'Dockerfile'),
      'FROM scratch\nCOPY root /\nENV PATH=/usr/local/bin:/usr/bin\n',
    );
    run('podman', ['build', '--quiet', '--network=host', `--tag=${name}`, scratch]);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return name;
}
