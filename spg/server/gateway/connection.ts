import type { ClientPacket } from '../packets/client-packets.js';

/** The way to one client, over either transport. Nothing on it ever waits. */
export interface ClientConnection {
  /** A packet that the client has no room for is dropped. */
  send(packet: Uint8Array): void;
  close(): void;
}

/** What a door tells of its clients. */
export interface ConnectionHandler {
  /** Of a packet. A datagram's if absent. */
  readonly maxBytes?: number;
  /** Undefined for bytes that are no packet, which it counts. */
  decode(bytes: Uint8Array): ClientPacket | undefined;
  receive(connection: ClientConnection, packet: ClientPacket): void;
  isAdmitted(connection: ClientConnection): boolean;
  disconnect(connection: ClientConnection): void;
}
