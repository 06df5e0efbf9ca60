import { performance } from 'node:perf_hooks';
import { Fifo } from '../../communication/fifo.js';
import { CauseSource } from '../../communication/links/envelope.js';

/** A message, a timer or a hook. `source` and `sequence` become the cause of every message that it sends. */
export interface AimEvent {
  source: number;
  sequence: number;
  run(): void | Promise<void>;
  done?(): void;
  /** Set once the event has waited for another AIM. Its duration then says nothing about this AIM's speed. */
  hasParked?: boolean;
}

export interface EventSource {
  /** The next timer or message, unless the AIM must wait. */
  next(): AimEvent | undefined;
  /** Called when the loop has nothing more to run for now. */
  onSettled(): void;
  onFailure(error: unknown): void;
}

/**
 * A long queue is handled in time slices, so that heartbeats, operators and other AIMs in the worker are not
 * starved.
 */
const SLICE_MS = 20;
/** Used to queue microtasks, because Node's `queueMicrotask` creates an async resource for each. */
const RESOLVED = Promise.resolve();

/** Runs one AIM's events, one at a time. */
export class EventLoop {
  current: AimEvent | undefined;

  private readonly priorityEvents = new Fifo<AimEvent & { abandon(): void }>();
  private state: 'waiting' | 'running' | 'closed' = 'waiting';
  private isWoken = false;
  private sliceEndMs: number | undefined;
  private parkedCount = 0;
  private readonly parkWaiters = new Set<() => void>();

  constructor(private readonly source: EventSource) {}

  get isIdle(): boolean {
    return !this.current && this.priorityEvents.length === 0;
  }

  start(): void {
    if (this.state === 'waiting') this.state = 'running';
    this.wake();
  }

  wake(): void {
    if (this.isWoken) return;
    this.isWoken = true;
    void RESOLVED.then(this.work);
  }

  /** Runs `action` between two events, ahead of the queued ones, even while the AIM is paused or blocked. */
  betweenEvents<T>(action: () => T | Promise<T>, source: number = CauseSource.none): Promise<T> {
    return new Promise((resolve, reject) => {
      const abandon = (): void => reject(new Error('the AIM has ended'));
      if (this.state === 'closed') return abandon();
      const run = (): Promise<void> => (async () => action())().then(resolve, reject);
      this.priorityEvents.push({ source, sequence: 0, run, abandon });
      this.wake();
    });
  }

  /** Marks the AIM as parked until `waiting` resolves: its code is waiting for the runtime, as for room on a port. */
  async park(waiting: Promise<void>): Promise<void> {
    if (this.current) this.current.hasParked = true;
    this.parkedCount++;
    for (const resolve of this.parkWaiters) resolve();
    await waiting.finally(() => this.parkedCount--);
  }

  /** Resolves when `work` is done, or as soon as the AIM parks, since an endless loop of sends is never done. */
  untilDoneOrParked(work: Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.parkWaiters.add(resolve);
      if (this.parkedCount > 0) resolve();
      void work.then(resolve, reject).finally(() => this.parkWaiters.delete(resolve));
    });
  }

  close(): void {
    this.state = 'closed';
    while (this.priorityEvents.length > 0) this.priorityEvents.shift()!.abandon();
    for (const resolve of this.parkWaiters) resolve();
  }

  private readonly work = (): void => {
    while (this.state === 'running' && !this.current) {
      if (this.hasUsedSlice()) return void setImmediate(this.work);
      const event = this.priorityEvents.shift() ?? this.source.next();
      if (event) this.run(event);
      // Looking for an event can drop a message, and so make a checkpoint due.
      else if (this.priorityEvents.length === 0) break;
    }
    if (!this.current) this.sliceEndMs = undefined;
    this.isWoken = false;
    this.source.onSettled();
  };

  /** A slice continues across async handlers, because they may resolve without ever yielding to Node's event loop. */
  private hasUsedSlice(): boolean {
    const nowMs = performance.now();
    this.sliceEndMs ??= nowMs + SLICE_MS;
    if (nowMs <= this.sliceEndMs) return false;
    this.sliceEndMs = undefined;
    return true;
  }

  private run(event: AimEvent): void {
    this.current = event;
    try {
      const result = event.run();
      if (typeof result?.then !== 'function') return this.complete(event);
      result.then(
        () => {
          this.complete(event);
          this.wake();
        },
        (error: unknown) => this.source.onFailure(error),
      );
    } catch (error) {
      this.source.onFailure(error);
    }
  }

  private complete(event: AimEvent): void {
    this.current = undefined;
    if (this.state !== 'closed') event.done?.();
  }
}
