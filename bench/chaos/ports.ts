import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** This range lies below the ephemeral ports, any of which another socket could take while its owner is down. */
const PORTS = { first: 10_000, count: 22_000 };

let nextOffset = randomInt(PORTS.count);

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return false;
  }
  await once(server.close(), 'close');
  return true;
}

/** Finds a port for a program that will start, or restart, later. Each call gives a different one. */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < PORTS.count; tries++) {
    const port = PORTS.first + (nextOffset++ % PORTS.count);
    if (await isFree(port)) return port;
  }
  throw new Error('no port is free on loopback');
}
