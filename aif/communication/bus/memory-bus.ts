import { alignedCopy } from '../codec/bytes.js';
import type { Bus, Subscription } from './bus.js';

interface Listener {
  handler: ((bytes: Uint8Array) => void) | undefined;
}

/** The bus inside one process. Delivery waits for the next turn of the event loop, as it does over a socket. */
export class MemoryBus implements Bus {
  private readonly exact = new Map<string, Set<Listener>>();
  /** Listeners to "PREFIX.>", by prefix. */
  private readonly wildcards = new Map<string, Set<Listener>>();
  private queue: [Listener, Uint8Array][] = [];

  get isEmpty(): boolean {
    return this.queue.length === 0;
  }

  publish(subject: string, bytes: Uint8Array): void {
    this.enqueue(this.exact.get(subject), bytes);
    if (this.wildcards.size === 0) return;
    for (let dot = subject.indexOf('.'); dot >= 0; dot = subject.indexOf('.', dot + 1)) {
      this.enqueue(this.wildcards.get(subject.slice(0, dot)), bytes);
    }
  }

  subscribe(subject: string, handler: (bytes: Uint8Array) => void): Subscription {
    const isWildcard = subject.endsWith('.>');
    const table = isWildcard ? this.wildcards : this.exact;
    const name = isWildcard ? subject.slice(0, -2) : subject;
    const listener: Listener = { handler };
    const listeners = table.get(name) ?? new Set();
    table.set(name, listeners.add(listener));
    return {
      unsubscribe() {
        listener.handler = undefined;
        if (listeners.delete(listener) && listeners.size === 0) table.delete(name);
      },
    };
  }

  flush(): Promise<void> {
    return Promise.resolve();
  }

  close(): Promise<void> {
    this.exact.clear();
    this.wildcards.clear();
    this.queue = [];
    return Promise.resolve();
  }

  private enqueue(listeners: Set<Listener> | undefined, bytes: Uint8Array): void {
    if (!listeners) return;
    if (this.isEmpty) setImmediate(() => this.deliver());
    for (const listener of listeners) this.queue.push([listener, bytes]);
  }

  private deliver(): void {
    const batch = this.queue;
    this.queue = [];
    // Each reader decodes its own copy. If readers shared one, an AIM that changed a message would harm other readers
    // in one placement and not in another.
    for (const [listener, bytes] of batch) listener.handler?.(alignedCopy(bytes));
  }
}
