import { createServer, type IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { InputError } from '../../../aif/sdk/index.js';
import {
  hasForeignOrigin,
  hasLoopbackHost,
  isLoopback,
  isSameSecret,
  listen,
} from '../../../aif/sdk/servers.js';
import { MAX_REQUEST_BYTES } from '../protocol.js';
import type { Listener, RequestSink } from './listener.js';

export interface WebSocketOptions {
  host: string;
  port: number;
  token: string | undefined;
}

const MAX_CONNECTIONS = 1024;
/**
 * A request up to this size gets an error reply. A larger one is not even read, and closes its connection.
 */
const MAX_FRAME_BYTES = 4 * MAX_REQUEST_BYTES;
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;
/**
 * Backpressure: a socket is paused while this many of its requests are pending, so it cannot starve the
 * others.
 */
const PAUSE_AT_PENDING = 256;
const KEEP_ALIVE_MS = 30_000;
/** The WebSocket close code. */
const GOING_AWAY = 1001;

/**
 * Whether the request comes from a web page. Some client libraries send the server's own address as their
 * origin, so that is allowed. A page that uses DNS rebinding does too, so with no token the host must also be
 * loopback.
 */
function isForeignPage({ headers }: IncomingMessage, hasToken: boolean): boolean {
  return (
    headers.origin !== undefined && (hasForeignOrigin(headers) || !(hasToken || hasLoopbackHost(headers)))
  );
}

/** Why the upgrade request must be rejected, or undefined if it may connect. */
function rejectionOf(
  request: IncomingMessage,
  token: string | undefined,
): { status: number; why: string } | undefined {
  if (isForeignPage(request, token !== undefined))
    return { status: 403, why: 'a web page may not connect. Connect from a server, with no Origin header' };
  const given = /^Bearer +(.*)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
  if (token === undefined || isSameSecret(given, token)) return undefined;
  return { status: 401, why: 'the token is missing or wrong. Send the header "Authorization: Bearer TOKEN"' };
}

function serve(socket: WebSocket, stream: Duplex, sink: RequestSink): void {
  const connection = sink.openConnection('ordered');
  const reply = (text: string): void => {
    if (socket.readyState !== socket.OPEN) return void socket.resume();
    if (socket.bufferedAmount > MAX_UNREAD_BYTES) {
      sink.onRejected(`it has left ${MAX_UNREAD_BYTES} bytes of replies unread`);
      return socket.terminate();
    }
    // A connection that carries many matches gets a batch's replies in one write.
    if (connection.pendingCount > 0 && stream.writableCorked === 0) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    socket.send(text);
    if (socket.isPaused && connection.pendingCount < PAUSE_AT_PENDING) socket.resume();
  };
  socket.on('message', (bytes: Buffer) => {
    sink.submit(connection, bytes, reply);
    if (connection.pendingCount >= PAUSE_AT_PENDING) socket.pause();
  });
  socket.on('error', ({ message }) => sink.onRejected(message));
}

export async function openWebSocketListener(
  { host, port, token }: WebSocketOptions,
  sink: RequestSink,
): Promise<Listener> {
  if (token === undefined && !isLoopback(host)) {
    throw new InputError(
      `host: "${host}" may be reached from other machines. Set "tokenFile" to a file with a secret, or leave "host" unset.`,
    );
  }
  const server = createServer({ keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS }, (_, response) => {
    response.writeHead(426, { Upgrade: 'websocket', Connection: 'close', 'Content-Type': 'text/plain' });
    response.end('This is an aif sidecar. Connect with a WebSocket.\n');
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on('drop', () => sink.onRejected(`there are ${MAX_CONNECTIONS} already`));
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_FRAME_BYTES,
    verifyClient({ req }, decide) {
      const { status, why } = rejectionOf(req, token) ?? {};
      if (why) sink.onRejected(why);
      decide(!why, status, why);
    },
  });
  server.on('upgrade', (request, stream, head) =>
    sockets.handleUpgrade(request, stream, head, (socket) => serve(socket, stream, sink)),
  );
  const bound = await listen(server, host, port);
  server.on('error', ({ message }) => sink.onRejected(message));
  return {
    address: `ws://${bound}`,
    close() {
      server.close();
      for (const socket of sockets.clients) socket.close(GOING_AWAY, 'the sidecar is stopping');
      return Promise.resolve();
    },
    destroy() {
      server.close().closeAllConnections();
      for (const socket of sockets.clients) socket.terminate();
    },
  };
}
