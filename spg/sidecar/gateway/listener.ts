import type { GameServerConnection, ReplyOrdering } from './request-batcher.js';

/** Where a transport delivers its requests. The Gateway AIM implements it. */
export interface RequestSink {
  openConnection(ordering: ReplyOrdering): GameServerConnection;
  submit(connection: GameServerConnection, bytes: Buffer, reply: (text: string) => void): void;
  /** Reports that a connection was refused or cut off. */
  onRejected(why: string): void;
}

/** A transport that accepts requests: WebSocket or NATS. */
export interface Listener {
  /** The address for the log. It holds no credentials. */
  address: string;
  /** Closes gracefully, after sending pending replies as far as it can. */
  close(): Promise<void>;
  destroy(): void;
}
