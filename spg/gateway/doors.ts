import type { AddressInfo } from 'node:net';
import { listen } from '../../aif/sdk/servers.js';
import type { Reception } from './line.js';
import { createSite, type Site } from './site.js';
import { openUdpDoor } from './udp-door.js';
import { openWebDoor } from './web-door.js';

export interface Doors {
  /** Of the player's page. */
  url: string;
  port: number;
  close(): void;
}

/** A port that is free for TCP may be taken for UDP. */
const TRIES = 5;

/** The page, WebSocket and UDP, all on one port number. Port 0 is any that is free. */
export async function openDoors(
  site: Site,
  port: number,
  reception: Reception,
  wallMs: () => number,
  tries = TRIES,
): Promise<Doors> {
  const server = createSite(site);
  const web = openWebDoor(server, site.host, reception, wallMs);
  const url = `http://${await listen(server, site.host, port)}/`;
  const bound = server.address() as AddressInfo;
  // Such as too many open files, which passes.
  server.on('error', () => {});
  try {
    const udp = await openUdpDoor(bound, reception, wallMs);
    return { url, port: bound.port, close: () => [web, udp].forEach((door) => door.close()) };
  } catch (error) {
    web.close();
    if (port !== 0 || tries <= 1) throw error;
    return openDoors(site, port, reception, wallMs, tries - 1);
  }
}
