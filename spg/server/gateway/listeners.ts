import type { AddressInfo } from 'node:net';
import { listen } from '../../../aif/sdk/servers.js';
import type { ConnectionHandler } from './connection.js';
import { createPageServer, type PageServerOptions } from './page-server.js';
import { openUdpListener } from './udp-listener.js';
import { openWebSocketListener } from './websocket-listener.js';

export interface Listeners {
  /** Of the player's page. */
  url: string;
  port: number;
  close(): void;
}

/** A port that is free for TCP may be taken for UDP. */
const TRIES = 5;

/** The page, WebSocket and UDP, all on one port number. Port 0 is any that is free. */
export async function openListeners(
  site: PageServerOptions,
  port: number,
  handler: ConnectionHandler,
  wallMs: () => number,
  tries = TRIES,
): Promise<Listeners> {
  const server = createPageServer(site);
  const web = openWebSocketListener(server, site.host, handler, wallMs);
  const url = `http://${await listen(server, site.host, port)}/`;
  const bound = server.address() as AddressInfo;
  // Such as too many open files, which passes.
  server.on('error', () => {});
  try {
    const udp = await openUdpListener(bound, handler, wallMs);
    return { url, port: bound.port, close: () => [web, udp].forEach((listener) => listener.close()) };
  } catch (error) {
    web.close();
    if (port !== 0 || tries <= 1) throw error;
    return openListeners(site, port, handler, wallMs, tries - 1);
  }
}
