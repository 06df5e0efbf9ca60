import { createServer, type IncomingMessage, type Server } from 'node:http';
import { hasLoopbackHost, isLoopback, respond, servePackageFile } from '../../../aif/sdk/servers.js';
import type { MatchInfo } from '../packets/server-packets.js';

export interface PageServerOptions {
  host: string;
  matchInfo: MatchInfo;
  /** The modules of a game from outside the package, by path. */
  gameFiles?: Map<string, string>;
}

const FOLDERS = ['games', 'netcode', 'schemas', 'spg', 'web/common', 'web/player'];
const MAX_CONNECTIONS = 1024;
const TIMEOUT_MS = 10_000;

export function gameAddress(path: string): string {
  return `/game/${path.split('/').map(encodeURIComponent).join('/')}`;
}

/** A server on loopback answers only to a name of loopback's. */
export function isMisdirected(host: string, { headers }: IncomingMessage): boolean {
  return isLoopback(host) && !hasLoopbackHost(headers);
}

/** Serves the player's page. None of it is secret: the token is asked for on joining. */
export function createPageServer({ host, matchInfo, gameFiles }: PageServerOptions): Server {
  const timeouts = {
    headersTimeout: TIMEOUT_MS,
    requestTimeout: TIMEOUT_MS,
    connectionsCheckingInterval: 1000,
  };
  const server = createServer(timeouts, (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    const gameFile = [...(gameFiles ?? [])].find(([name]) => gameAddress(name) === path);
    if (isMisdirected(host, request)) respond(response, 403, '', 'Open the link as it was printed.\n');
    else if (gameFile) respond(response, 200, ...gameFile);
    else if (path === '/match.json')
      respond(
        response,
        200,
        path,
        JSON.stringify(matchInfo.setting === 'offline' ? matchInfo : { setting: matchInfo.setting }),
      );
    else void servePackageFile(response, path === '/' ? '/web/player/index.html' : path, FOLDERS);
  });
  server.maxConnections = MAX_CONNECTIONS;
  return server;
}
