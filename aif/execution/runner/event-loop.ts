import { performance } from 'node:perf_hooks';
import { Fifo } from '../../communication/fifo.js';
import { CauseSource } from '../../communication/links/envelope.js';

/** A message, a timer or a hook. `source` and `sequence` become the cause of what is sent meanwhile. */
export interface AimEvent {
  source: number;
  sequence: number;
  run(): void | Promise<void>;
  done?(): void;
  /** Set once it has waited for another AIM, after which its duration says nothing about this one. */
  hasParked?: boolean;
}

export interface EventSource {
  /** The next timer or message, unless the AIM must wait. */
  next(): AimEvent | undefined;
  /** Nothing more can be done for now. */
  onSettled(): void;
  onFailure(error: unknown): void;
}

/** A long queue is worked off in slices, so that heartbeats, operators and neighbours in the worker get their turns. */
const SLICE_MS = 20;
/** For a microtask. Node's `queueMicrotask` makes an async resource for each. */
const RESOLVED = Promise.resolve();

/** Gives one AIM's events their turns, one at a time. */
export class EventLoop {
  current: AimEvent | undefined;

  private readonly interludes = new Fifo<AimEvent & { abandon(): void }>();
  private state: 'waiting' | 'running' | 'closed' = 'waiting';
  private isWoken = false;
  private sliceEndMs: number | undefined;
  private parked = 0;
  private readonly restWaiters = new Set<() => void>();

  constructor(private readonly source: EventSource) {}

  get isIdle(): boolean {
    return !this.current && this.interludes.length === 0;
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

  /** Does `action` between two events, ahead of any that wait, and even while the AIM is paused or blocked. */
  betweenEvents<T>(action: () => T | Promise<T>, source: number = CauseSource.none): Promise<T> {
    return new Promise((resolve, reject) => {
      const abandon = (): void => reject(new Error('the AIM has ended'));
      if (this.state === 'closed') return abandon();
      const run = (): Promise<void> => (async () => action())().then(resolve, reject);
      this.interludes.push({ source, sequence: 0, run, abandon });
      this.wake();
    });
  }

  /** The AIM's code waits for the runtime, as for room on a port. */
  async park(waiting: Promise<void>): Promise<void> {
    if (this.current) this.current.hasParked = true;
    this.parked++;
    for (const resolve of this.restWaiters) resolve();
    await waiting.finally(() => this.parked--);
  }

  /** Resolves when `work` is done, or sooner if the AIM parks: one that sends in an endless loop is never done. */
  untilDoneOrParked(work: Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.restWaiters.add(resolve);
      if (this.parked > 0) resolve();
      void work.then(resolve, reject).finally(() => this.restWaiters.delete(resolve));
    });
  }

  close(): void {
    this.state = 'closed';
    while (this.interludes.length > 0) this.interludes.shift()!.abandon();
    for (const resolve of this.restWaiters) resolve();
  }

  private readonly work = (): void => {
    while (this.state === 'running' && !this.current) {
      if (this.hasUsedSlice()) return void setImmediate(this.work);
      const event = this.interludes.shift() ?? this.source.next();
      if (event) this.run(event);
      // Looking for an event can drop a message, and so make a checkpoint due.
      else if (this.interludes.length === 0) break;
    }
    if (!this.current) this.sliceEndMs = undefined;
    this.isWoken = false;
    this.source.onSettled();
  };

  /** A slice goes on through async handlers, which may never have let the process do anything else. */
  private hasUsedSlice(): boolean {
    const nowMs = performance.now();
    if (nowMs <= (this.sliceEndMs ??= nowMs + SLICE_MS)) return false;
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
