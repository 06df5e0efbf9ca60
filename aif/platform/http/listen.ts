import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { codeOf, InputError, messageOf } from '../errors.js';

const LISTEN_ERRORS: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Set "port" to another, or to 0 for any that is free',
  EACCES: 'permission denied. Set "port" to one above 1023',
  EADDRNOTAVAIL: 'this machine has no such address. Set "host" to one of its own',
};

export function describeListenError(host: string, port: number, cause: unknown): InputError {
  const reason = LISTEN_ERRORS[codeOf(cause) ?? ''] ?? messageOf(cause);
  return new InputError(`cannot listen on ${host}:${port}: ${reason}.`, { cause });
}

/** Starts a server, and resolves to the bound address as `HOST:PORT`, in the form that a URL needs. */
export async function listen(server: Server, host: string, port: number): Promise<string> {
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw describeListenError(host, port, error);
  });
  return boundAddress(server);
}

/** A listening server's address as `HOST:PORT`, with an IPv6 host in brackets. */
export function boundAddress(server: Server): string {
  const { family, address, port } = server.address() as AddressInfo;
  return family === 'IPv6' ? `[${address}]:${port}` : `${address}:${port}`;
}
