import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { BusAddress } from '../../communication/bus/bus-address.js';
import { authenticatorOf } from '../../communication/bus/nats-connection.js';

export interface CredentialProxy {
  url: string;
  /** The program has joined. From now on there is room for no more connections than it has. */
  refuseNewClients(): void;
  close(): void;
}

const MAX_LINE_BYTES = 64 * 1024;

/** The JSON of the first line, such as `INFO {...}`. What follows is left to be read. */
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

async function letIn(client: Socket, { url, credentials, tls }: BusAddress, turn: number): Promise<void> {
  const urls = url.split(',');
  const { hostname, port } = new URL(urls[turn % urls.length]!);
  const host = hostname.replace(/[[\]]/g, '');
  const tie = (socket: Socket): Socket => {
    client.on('close', () => socket.destroy());
    return socket.on('error', () => undefined).on('close', () => client.destroy());
  };
  let broker = tie(connect({ host, port: Number(port || 4222), noDelay: true }));
  const { nonce, tls_required: needsTls, ...info } = await readGreeting(broker);
  if (tls || needsTls) broker = tie(connectTls({ socket: broker, host, ...tls }));
  const plain = { auth_required: false, tls_verify: false, tls_available: false, connect_urls: [] };
  client.write(`INFO ${JSON.stringify({ ...info, ...plain })}\r\n`);
  const proof = credentials && authenticatorOf(credentials)(nonce as string | undefined);
  broker.write(`CONNECT ${JSON.stringify({ ...(await readGreeting(client)), ...proof, protocol: 0 })}\r\n`);
  client.pipe(broker).pipe(client);
}

/** A door on loopback, through which a program that knows nothing of credentials or TLS gets its worker's rights. */
export async function openCredentialProxy(address: BusAddress): Promise<CredentialProxy> {
  const clients = new Set<Socket>();
  let turn = 0;
  const server = createServer({ noDelay: true }, (client) => {
    clients.add(client.on('error', () => undefined).on('close', () => clients.delete(client)));
    letIn(client, address, turn++).catch(() => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `nats://127.0.0.1:${(server.address() as AddressInfo).port}`,
    refuseNewClients: () => void (clients.size > 0 ? (server.maxConnections = clients.size) : server.close()),
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}
