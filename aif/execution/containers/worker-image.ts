// Runs a worker inside a container image that is derived from this package's own.
import type { AimNode, AimProgram } from '../../metadata/graph.js';
import { InputError } from '../../platform/errors.js';
import { sum } from '../../platform/sum.js';
import type { Child, ChildProcesses } from '../launchers/child-processes.js';
import type { LaunchPolicy } from '../launchers/launcher.js';
import { spawnContainer } from './container.js';
import { WORKER_OVERHEAD_BYTES } from './layout.js';

/**
 * The container for a worker with these AIMs, if any names an image. Throws an `InputError` if their images differ.
 */
export function containerFor(aims: AimNode[]): LaunchPolicy['container'] {
  const named = aims.find(({ image }) => image !== undefined);
  if (!named) return undefined;
  const other = aims.find(({ image }) => image !== named.image);
  if (other) {
    throw new InputError(
      `${named.name} runs in the image ${named.image}, and ${other.name} does not, so they cannot share the worker "${named.worker}". Place them apart.`,
    );
  }
  const cpus = sum(aims.map((aim) => aim.cpus ?? Infinity));
  return { image: named.image!, cpus: cpus < Infinity ? cpus : undefined };
}

/** A deployed agent already runs in its AIM's image, which it knows from `AIF_IMAGE`. */
export function needsContainer({ container }: LaunchPolicy): boolean {
  return container !== undefined && container.image !== process.env['AIF_IMAGE'];
}

/** The container gets the host's network, since the broker may listen only on loopback. */
export function spawnInImage(
  children: ChildProcesses,
  { container, memoryBytes }: LaunchPolicy,
  { file, args }: Pick<AimProgram, 'file' | 'args'>,
  env: NodeJS.ProcessEnv,
): Child {
  return spawnContainer(children, {
    ...container!,
    entrypoint: file,
    args,
    network: 'host',
    env: { ...env, AIF_HOME: '/tmp' },
    memoryBytes: memoryBytes && memoryBytes + WORKER_OVERHEAD_BYTES,
  });
}
