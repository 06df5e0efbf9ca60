import { headers, PermissionViolationError, type NatsConnection } from '@nats-io/transport-node';
import { alignInPlace } from '../codec/bytes.js';
import { BurstBuffer } from './burst-buffer.js';
import type { BusAddress } from './bus-address.js';
import type { Bus, Subscription } from './bus.js';
import { BusReassembler, splitIntoFragments } from './fragments.js';
import { type ConnectOptions, connectTo, RECONNECT_WAIT_MS } from './nats-connection.js';

const FRAGMENT_HEADER = 'Aif-Fragment';
/** Headers count towards the broker's limit. */
const HEADER_ROOM_BYTES = 256;

/** The bus over a NATS broker. */
export class NatsBus implements Bus {
  private readonly fragmentBytes: number;
  private readonly bursts = new BurstBuffer((subject, bytes) => this.send(subject, bytes));

  private constructor(readonly connection: NatsConnection) {
    this.fragmentBytes = (connection.info?.max_payload ?? 1024 * 1024) - HEADER_ROOM_BYTES;
  }

  static async connect(address: BusAddress, options: ConnectOptions): Promise<NatsBus> {
    return new NatsBus(await connectTo(address, options));
  }

  /** Resolves to the first subject for which the broker reports a permission violation. */
  async firstRefusedSubject(): Promise<string | undefined> {
    for await (const status of this.connection.status())
      if (status.type === 'error' && status.error instanceof PermissionViolationError)
        return status.error.subject;
    return undefined;
  }

  publish(subject: string, bytes: Uint8Array): void {
    this.bursts.publish(subject, bytes);
  }

  subscribe(subject: string, handler: (bytes: Uint8Array) => void): Subscription {
    const reassembler = new BusReassembler();
    return this.connection.subscribe(subject, {
      callback(error, message) {
        if (error) return;
        const label = message.headers?.get(FRAGMENT_HEADER);
        const bytes = label ? reassembler.add({ label, bytes: message.data }) : alignInPlace(message.data);
        if (bytes) handler(bytes);
      },
    });
  }

  async flush(): Promise<void> {
    this.bursts.release();
    // A flush fails when the connection drops. The client resubscribes when it reconnects, so flush again then.
    while (!this.connection.isClosed()) {
      try {
        return await this.connection.flush();
      } catch {
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_WAIT_MS));
      }
    }
  }

  /** Closes without `drain()`, which can hang when the broker is gone. Links have finished delivering by now. */
  close(): Promise<void> {
    this.bursts.release();
    return this.connection.close();
  }

  private send(subject: string, bytes: Uint8Array): void {
    if (this.connection.isClosed()) return;
    if (bytes.length <= this.fragmentBytes) return this.connection.publish(subject, bytes);
    for (const fragment of splitIntoFragments(bytes, this.fragmentBytes)) {
      const header = headers();
      header.set(FRAGMENT_HEADER, fragment.label);
      this.connection.publish(subject, fragment.bytes, { headers: header });
    }
  }
}
