import { isIP } from 'node:net';
import { withErrorLocation } from '../../metadata/findings.js';
import type { AimNode } from '../../metadata/graph.js';
import { hasParameter } from '../../metadata/overrides/replace-node.js';
import { selectAims } from '../../metadata/select-aims.js';
import { InputError } from '../../platform/errors.js';

export interface PublishedPort {
  aim: string;
  worker: string;
  /** The host address that the port is published on. If it is absent, the port is published on all addresses. */
  address?: string;
  port: number;
  /** The settings that make the AIM listen on the port, as far as it has the parameters `host` and `port`. */
  set: Record<string, string>;
}

/** Lower ports need root, and no service runs as root. */
const MIN_PORT = 1024;

function parsePublishOption(pattern: string, text: string, aims: AimNode[]): PublishedPort {
  const [, address, digits] = /^(?:\[?([^\]]+)\]?:)?(\d+)$/.exec(text) ?? [];
  const port = Number(digits);
  if (!(port >= MIN_PORT && port <= 65535) || (address !== undefined && !isIP(address)))
    throw new InputError(`"${text}" must be PORT or IP:PORT, with a port from ${MIN_PORT} to 65535.`);
  const [aim, ...others] = selectAims(pattern, aims) as [AimNode, ...AimNode[]];
  if (others.length > 0)
    throw new InputError(
      `this means ${others.length + 1} AIMs. Give each its own port, as in ${aim.name}=${port}.`,
    );
  const settings = Object.entries({ host: '0.0.0.0', port: String(port) }).filter(([name]) =>
    hasParameter(aim, name),
  );
  const set = Object.fromEntries(settings.map(([name, value]) => [`${aim.name}.${name}`, value]));
  return { aim: aim.name, worker: aim.worker, address, port, set };
}

/** Parses each `--publish AIM=[IP:]PORT`. */
export function parsePublishOptions(publish: Record<string, string>, aims: AimNode[]): PublishedPort[] {
  const usedPorts = new Set<number>();
  return Object.entries(publish).map(([pattern, text]) =>
    withErrorLocation(`--publish ${pattern}`, () => {
      const published = parsePublishOption(pattern, text, aims);
      if (usedPorts.has(published.port))
        throw new InputError(`the port ${published.port} is published twice.`);
      usedPorts.add(published.port);
      return published;
    }),
  );
}
