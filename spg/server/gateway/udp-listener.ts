import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { createSocket, type RemoteInfo } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { describeListenError } from '../../../aif/sdk/servers.js';
import { COOKIE_BYTES } from '../packets/client-packets.js';
import { toDatagrams } from '../packets/fragments.js';
import { encodeServerPacket } from '../packets/server-packets.js';
import type { ClientConnection, ConnectionHandler } from './connection.js';

/** A cookie is valid in the period in which it was made, and in the next. */
const COOKIE_PERIOD_MS = 30_000;
/**
 * With more than this queued, the machine's own link is saturated. Packets are then dropped, since newer states follow.
 */
const MAX_QUEUED_BYTES = 4 * 1024 * 1024;

/**
 * Accepts clients over UDP, with a cookie challenge against spoofed addresses. An address is verified when its hello
 * returns the cookie that was sent to it. Until then nothing is stored for it, and it is sent only the cookie, which is
 * shorter than any hello, so the gateway cannot amplify traffic.
 */
export async function openUdpListener(
  { address, port }: { address: string; port: number },
  handler: ConnectionHandler,
  wallMs: () => number,
): Promise<{ close(): void }> {
  const socket = createSocket(isIPv6(address) ? 'udp6' : 'udp4');
  const secret = randomBytes(32);
  const connections = new Map<string, ClientConnection>();
  let isOpen = true;
  let packetId = 0;

  const cookieOf = (sender: string, periodsAgo: number): Buffer =>
    createHmac('sha256', secret)
      .update(`${sender} ${Math.floor(wallMs() / COOKIE_PERIOD_MS) - periodsAgo}`)
      .digest()
      .subarray(0, COOKIE_BYTES);
  const sendTo = (to: RemoteInfo, packet: Uint8Array): void => {
    if (!isOpen || socket.getSendQueueSize() > MAX_QUEUED_BYTES) return;
    packetId = (packetId + 1) & 0xffff;
    // A datagram that cannot be sent is lost, as any other may be.
    for (const datagram of toDatagrams(packet, packetId))
      socket.send(datagram, to.port, to.address, () => {});
  };

  socket.on('message', (bytes, from) => {
    // Nothing can be sent to port 0.
    const packet = from.port > 0 && handler.decode(bytes);
    if (!packet) return;
    const sender = `${from.address} ${from.port}`;
    if (packet.kind === 'hello') {
      const isVerified = [0, 1].some((periodsAgo) =>
        timingSafeEqual(packet.cookie, cookieOf(sender, periodsAgo)),
      );
      if (!isVerified)
        return sendTo(from, encodeServerPacket({ kind: 'challenge', cookie: cookieOf(sender, 0) }));
      if (!connections.has(sender))
        connections.set(sender, {
          send: (reply) => sendTo(from, reply),
          close: () => void connections.delete(sender),
        });
    }
    const connection = connections.get(sender);
    if (connection) handler.receive(connection, packet);
  });
  await once(socket.bind(port, address), 'listening').catch((error: unknown) => {
    socket.close();
    throw describeListenError(address, port, error);
  });
  socket.on('error', () => {});
  return {
    close() {
      // The socket closes a moment later, so that the goodbyes are sent first.
      if (isOpen) setImmediate(() => socket.close());
      isOpen = false;
    },
  };
}
