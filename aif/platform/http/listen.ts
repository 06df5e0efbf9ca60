import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { codeOf, InputError, messageOf } from '../errors.js';

const FAULTS: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Set "port" to another, or to 0 for any that is free',
  EACCES: 'permission denied. Set "port" to one above 1023',
  EADDRNOTAVAIL: 'this machine has no such address. Set "host" to one of its own',
};

export function describeListenError(host: string, port: number, cause: unknown): InputError {
  const why = FAULTS[codeOf(cause) ?? ''] ?? messageOf(cause);
  return new InputError(`cannot listen on ${host}:${port}: ${why}.`, { cause });
}

/** Gives the host and the port that were bound, as they go into a URL. */
export async function listen(server: Server, host: string, port: number): Promise<string> {
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw describeListenError(host, port, error);
  });
  const bound = server.address() as AddressInfo;
  return `${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`;
}
