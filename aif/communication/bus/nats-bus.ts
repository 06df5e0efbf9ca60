import { headers, PermissionViolationError, type NatsConnection } from '@nats-io/transport-node';
import { alignInPlace } from '../codec/bytes.js';
import { BurstBuffer } from './burst-buffer.js';
import type { BusAddress } from './bus-address.js';
import type { Bus, BusHandler, Subscription } from './bus.js';
import { BusReassembler, splitIntoFragments } from './fragments.js';
import { type ConnectOptions, connectTo, RECONNECT_WAIT_MS } from './nats-connection.js';

const FRAGMENT_HEADER = 'Aif-Fragment';
/** Headers count towards the broker's limit. */
const HEADER_ROOM_BYTES = 256;

/** The listeners to one subject. They share a subscription, so that the broker sends each message only once. */
interface Listeners {
  handlers: BusHandler[];
  subscription: Subscription;
}

/** The bus over a NATS broker. */
export class NatsBus implements Bus {
  private readonly fragmentBytes: number;
  private readonly listeners = new Map<string, Listeners>();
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

  subscribe(subject: string, handler: BusHandler): Subscription {
    const listeners = this.listeners.get(subject) ?? this.listenTo(subject);
    // The list is replaced and never changed, since a handler may subscribe or unsubscribe during a delivery.
    listeners.handlers = [...listeners.handlers, handler];
    return {
      unsubscribe: () => {
        const at = listeners.handlers.indexOf(handler);
        if (at < 0) return;
        listeners.handlers = listeners.handlers.toSpliced(at, 1);
        if (listeners.handlers.length > 0) return;
        this.listeners.delete(subject);
        listeners.subscription.unsubscribe();
      },
    };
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

  private listenTo(subject: string): Listeners {
    const reassembler = new BusReassembler();
    const subscription = this.connection.subscribe(subject, {
      callback(error, message) {
        if (error) return;
        const label = message.headers?.get(FRAGMENT_HEADER);
        const bytes = label ? reassembler.add({ label, bytes: message.data }) : alignInPlace(message.data);
        const { handlers } = listeners;
        if (bytes) for (const handler of handlers) handler(bytes, handlers.length > 1);
      },
    });
    const listeners: Listeners = { handlers: [], subscription };
    this.listeners.set(subject, listeners);
    return listeners;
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
