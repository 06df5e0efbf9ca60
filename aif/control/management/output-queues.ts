import { Fifo } from '../../communication/fifo.js';
import type { MessageInfo } from '../../communication/links/envelope.js';
import { InputError } from '../../platform/errors.js';

export interface Received {
  message: unknown;
  info: MessageInfo;
}

/** A queue with this many unread messages applies back-pressure to the workflow. */
const DEPTH = 1024;

/** Queues some of a workflow's outputs, for a host that polls with MPAI's port calls and uses no callback. */
export class OutputQueues {
  private readonly queues: Map<string, Fifo<Received>>;
  private readonly waiters = new Set<() => void>();
  private depth = DEPTH;
  private isClosed = false;

  constructor(ports: string[]) {
    this.queues = new Map(ports.map((port) => [port, new Fifo()]));
  }

  /** The next message of a port. Undefined once the run has ended and all have been read. */
  async read(port: string): Promise<Received | undefined> {
    const queue = this.queue(port);
    while (queue.length === 0 && !this.isClosed) await this.waitForChange();
    this.notifyWaiters();
    return queue.shift();
  }

  /** Whether `read` would give a message at once. */
  probe(port: string): boolean {
    return this.countPending(port) > 0;
  }

  countPending(port: string): number {
    return this.queue(port).length;
  }

  /** Discards what waits on a port, and returns how many messages that was. */
  reset(port: string): number {
    const queue = this.queue(port);
    const { length } = queue;
    while (queue.length > 0) queue.shift();
    this.notifyWaiters();
    return length;
  }

  /** The first of these ports to have a message. Undefined once the run has ended and none has. */
  async select(ports = [...this.queues.keys()]): Promise<string | undefined> {
    for (;;) {
      // Every port is probed, so that a wrong name always throws.
      const ready = ports.filter((port) => this.probe(port))[0];
      if (ready !== undefined || this.isClosed) return ready;
      await this.waitForChange();
    }
  }

  async put(port: string, received: Received): Promise<void> {
    const queue = this.queues.get(port);
    if (!queue) return;
    queue.push(received);
    this.notifyWaiters();
    while (queue.length >= this.depth) await this.waitForChange();
  }

  /** Call when the run is stopped: the messages in flight must find room, whether or not anyone reads them. */
  removeLimit(): void {
    this.depth = Infinity;
    this.notifyWaiters();
  }

  close(): void {
    this.isClosed = true;
    this.removeLimit();
  }

  private queue(port: string): Fifo<Received> {
    const queue = this.queues.get(port);
    if (queue) return queue;
    throw new InputError(
      `the output "${port}" is not queued. Name it under "reads" when you start the workflow.`,
    );
  }

  private waitForChange(): Promise<void> {
    return new Promise((resolve) => this.waiters.add(resolve));
  }

  private notifyWaiters(): void {
    for (const resolve of this.waiters) resolve();
    this.waiters.clear();
  }
}
