// Warnings about options that can be deployed, but are unlikely to do what the user intends.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { displayPath } from '../../metadata/findings.js';
import type { AimNode } from '../../metadata/graph.js';
import { isLoopback } from '../../platform/http/guards.js';
import type { PublishedPort } from './publish.js';
import { shippedParentOf } from './user-files.js';

export function imageWarnings({ name, program, image }: AimNode): string[] {
  if (!program || image !== undefined) return [];
  const need = program.file.endsWith('.py')
    ? 'needs Python, so build the image with --build-arg PACKAGES=python3'
    : 'is a program, so the image must have all that it needs';
  return [`warning: ${name} ${need}.`];
}

/** Warns if an AIM with the parameters `host` and `port` listens where no client can reach it. */
export function unreachablePortWarnings(
  { name, params: { host, port } }: AimNode,
  published: PublishedPort[],
): string[] {
  const publishedPort = published.find(({ aim }) => aim === name);
  const isLocal = typeof host === 'string' && isLoopback(host);
  if (!publishedPort) {
    return isLocal && Number(port) > 0
      ? [
          `warning: ${name} listens on its container's loopback, which nobody else reaches. Add --publish ${name}=${port}.`,
        ]
      : [];
  }
  const isOtherPort = port !== undefined && Number(port) !== publishedPort.port;
  if (!isLocal && !isOtherPort) return [];
  const [parameter, value] = isLocal ? ['host', host] : ['port', port];
  return [
    `warning: the published port ${publishedPort.port} does not reach ${name}, whose ${parameter} is ${value}. Leave out --set ${name}.${parameter}.`,
  ];
}

/** Warns of each secret that lies in a folder which is shipped to workers. `source` is an absolute path. */
export function shippedSecretWarnings(
  secrets: { parameter: string; source: string }[],
  shippedPaths: string[],
): string[] {
  return secrets.flatMap(({ parameter, source }) => {
    const parent = shippedParentOf(source, shippedPaths);
    if (parent === undefined) return [];
    return `warning: --secret ${parameter}: ${displayPath(source)} is also sent to the workers that use ${displayPath(parent)}. Move it out, or start its name with a dot.`;
  });
}

export function buildFolderWarnings(folder: string | undefined): string[] {
  return folder === undefined || existsSync(join(folder, 'Dockerfile'))
    ? []
    : [`warning: --build: ${folder} has no Dockerfile. Give the folder of this package's clone.`];
}
