import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below the ports that the system hands out itself: any socket could get one of those while its owner is down. */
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

/** For a program that is yet to start, or will start again. Each call gives another. */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < PORTS.count; tries++) {
    const port = PORTS.first + (nextOffset++ % PORTS.count);
    if (await isFree(port)) return port;
  }
  throw new Error('no port is free on loopback');
}
