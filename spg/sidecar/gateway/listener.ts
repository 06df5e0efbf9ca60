import type { ClientConnection } from './request-batcher.js';

/** What a transport needs of the gateway. */
export interface RequestSink {
  openConnection(isOrdered: boolean): ClientConnection;
  submit(connection: ClientConnection, bytes: Buffer, reply: (text: string) => void): void;
  /** A connection was refused or cut off. */
  onRejected(why: string): void;
}

/** A transport that is taking requests. */
export interface Listener {
  /** Where, for people. It holds no secret. */
  address: string;
  /** Lets the replies that are on their way out, as far as it can. */
  close(): Promise<void>;
  destroy(): void;
}
