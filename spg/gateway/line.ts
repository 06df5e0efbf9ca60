import type { ClientPacket } from '../net/client-packets.js';

/** The way to one client, over either transport. Nothing on it ever waits. */
export interface Line {
  /** A packet that the client has no room for is dropped. */
  send(packet: Uint8Array): void;
  close(): void;
}

/** What a door tells of its clients. */
export interface Reception {
  /** Of a packet. A datagram's if absent. */
  readonly maxBytes?: number;
  /** Undefined for bytes that are no packet, which it counts. */
  read(bytes: Uint8Array): ClientPacket | undefined;
  receive(line: Line, packet: ClientPacket): void;
  isAdmitted(line: Line): boolean;
  lose(line: Line): void;
}
