import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { BusAddress } from '../../communication/bus/bus-address.js';
import { authenticatorOf } from '../../communication/bus/nats-connection.js';

export interface CredentialProxy {
  url: string;
  /** Call once the program has joined. No other local process can then connect and use the worker's credentials. */
  refuseNewClients(): void;
  close(): void;
}

const MAX_LINE_BYTES = 64 * 1024;
const DEFAULT_NATS_PORT = 4222;

/** Reads a socket's first line, such as `INFO {...}`, and parses its JSON. Any later bytes stay in the socket. */
async function readGreeting(socket: Socket): Promise<Record<string, unknown>> {
  let bytes = Buffer.alloc(0);
  while (!bytes.includes('\r\n') && bytes.length < MAX_LINE_BYTES) {
    const piece = socket.read() as Buffer | null;
    if (piece) bytes = Buffer.concat([bytes, piece]);
    else await once(socket, 'readable');
  }
  const end = bytes.indexOf('\r\n');
  socket.unshift(bytes.subarray(end + 2));
  return JSON.parse(bytes.toString('utf8', bytes.indexOf(' '), end)) as Record<string, unknown>;
}

/**
 * Does the NATS handshake with both sides, adding TLS and credentials towards the broker, and then pipes them
 * together. `attempt` picks the server, so that a client that reconnects tries each in turn.
 */
async function proxyClient(
  client: Socket,
  { url, credentials, tls }: BusAddress,
  attempt: number,
): Promise<void> {
  const urls = url.split(',');
  const { hostname, port } = new URL(urls[attempt % urls.length]!);
  const host = hostname.replace(/[[\]]/g, '');
  const closeWithClient = (socket: Socket): Socket => {
    client.on('close', () => socket.destroy());
    return socket.on('error', () => undefined).on('close', () => client.destroy());
  };
  let broker = closeWithClient(connect({ host, port: Number(port || DEFAULT_NATS_PORT), noDelay: true }));
  const { nonce, tls_required: needsTls, ...info } = await readGreeting(broker);
  if (tls || needsTls) broker = closeWithClient(connectTls({ socket: broker, host, ...tls }));
  const noAuthOrTls = { auth_required: false, tls_verify: false, tls_available: false, connect_urls: [] };
  client.write(`INFO ${JSON.stringify({ ...info, ...noAuthOrTls })}\r\n`);
  const authentication = credentials && authenticatorOf(credentials)(nonce as string | undefined);
  broker.write(
    `CONNECT ${JSON.stringify({ ...(await readGreeting(client)), ...authentication, protocol: 0 })}\r\n`,
  );
  client.pipe(broker).pipe(client);
}

/** A proxy on loopback. Through it, a program that knows nothing of credentials or TLS connects as its worker. */
export async function openCredentialProxy(address: BusAddress): Promise<CredentialProxy> {
  const clients = new Set<Socket>();
  let attempt = 0;
  const server = createServer({ noDelay: true }, (client) => {
    clients.add(client.on('error', () => undefined).on('close', () => clients.delete(client)));
    proxyClient(client, address, attempt++).catch(() => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `nats://127.0.0.1:${(server.address() as AddressInfo).port}`,
    refuseNewClients() {
      if (clients.size > 0) server.maxConnections = clients.size;
      else server.close();
    },
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}
