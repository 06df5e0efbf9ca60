import { execFile, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, resolve } from 'node:path';
import type { Child, ChildProcesses } from '../launchers/child-processes.js';
import { findEngine } from './engine.js';

export interface ContainerSpec {
  image: string;
  /** In place of the image's own. */
  entrypoint?: string;
  args: string[];
  network: 'none' | 'host';
  /** All of the environment that it gets. The values stay off the command line. */
  env: NodeJS.ProcessEnv;
  memoryBytes?: number;
  cpus?: number;
}

/**
 * A container is no child of the engine's client, so killing that does not end it. This shell does, when its input
 * ends with no word that the container is gone. It tries twice, as the engine may still have been making it.
 * Its first argument is the client's folder, and the rest is the command that removes the container.
 */
const GUARD_SCRIPT = 'folder=$1; shift; read -r gone || { "$@"; sleep 3; "$@"; }; rm -rf -- "$folder"';
const REMOVE_TIMEOUT_MS = 10_000;

const SANDBOX = [
  '--read-only',
  '--tmpfs=/tmp:rw,exec,mode=1777,size=1g',
  '--cap-drop=ALL',
  '--security-opt=no-new-privileges',
  '--pids-limit=512',
  '--no-healthcheck',
  // The engine would otherwise keep a copy of every message on disk.
  '--log-driver=none',
  // Or else removing one takes ten seconds.
  '--stop-signal=SIGKILL',
];

function runArguments(engine: string, name: string, spec: ContainerSpec): string[] {
  const { image, entrypoint, args, network, env, memoryBytes, cpus } = spec;
  return [
    ...['run', '--rm', '--interactive', `--name=${name}`, `--network=${network}`, ...SANDBOX],
    // Podman hands its proxy settings on, with any password in them.
    ...(basename(engine).includes('podman') ? ['--http-proxy=false'] : []),
    ...(memoryBytes ? ['--memory', '--memory-swap'].map((flag) => `${flag}=${Math.ceil(memoryBytes)}`) : []),
    // Docker refuses more than the machine has.
    ...(cpus ? [`--cpus=${Math.min(cpus, availableParallelism())}`] : []),
    ...Object.keys(env).flatMap((variable) => (env[variable] === undefined ? [] : `--env=${variable}`)),
    ...(entrypoint === undefined ? [] : [`--entrypoint=${entrypoint}`]),
    image,
    ...args,
  ];
}

/** Runs an image as if it were a child process. The container ends with the child, and with this process. */
export function spawnContainer(children: ChildProcesses, spec: ContainerSpec): Child {
  // With none, the start fails as that of any missing program does.
  const engine = findEngine() ?? 'podman';
  const name = `aif-${randomUUID()}`;
  const removal = ['rm', '--force', '--volumes', name];
  // Without our variables, since `aif conform` kills every process that has its mark, and the guard must outlive it.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('AIF_')));
  // Podman's monitor leaves a file named `oom` in the client's folder when the container runs out of memory.
  const folder = mkdtempSync(resolve(tmpdir(), 'aif-container-'));
  const guard = spawn('/bin/sh', ['-c', GUARD_SCRIPT, 'aif-container-guard', folder, engine, ...removal], {
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  guard.on('error', () => undefined).stdin.on('error', () => undefined);
  guard.unref();
  const child = children.spawn(engine, runArguments(engine, name, spec), { ...env, ...spec.env }, folder);
  const removeNow = (): void => {
    child.process.kill('SIGKILL');
    if (spawnSync(engine, removal, { timeout: REMOVE_TIMEOUT_MS }).status === 0) guard.stdin.end('gone\n');
  };
  process.once('exit', removeNow);
  const ended = child.ended.then(async (reason) => {
    const { exitCode, pid } = child.process;
    const isGone =
      exitCode === 0 ||
      pid === undefined ||
      (await new Promise((settle) =>
        execFile(engine, removal, { timeout: REMOVE_TIMEOUT_MS }, (error) => settle(!error)),
      ));
    process.off('exit', removeNow);
    guard.stdin.end(isGone ? 'gone\n' : '');
    // On Windows there is no guard to do it.
    if (isGone) await rm(folder, { recursive: true, force: true }).catch(() => undefined);
    return exitCode === 137 && spec.memoryBytes
      ? `${reason}, as it does when it passes its memory limit`
      : reason;
  });
  return { process: child.process, ended, kill: () => child.kill().then(async () => void (await ended)) };
}
