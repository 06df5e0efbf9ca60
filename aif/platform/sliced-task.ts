import { performance } from 'node:perf_hooks';

/** Sockets and timers wait for at most this long, and for the task that is running then. */
const SLICE_MS = 4;
/** Used to queue microtasks, because Node's `queueMicrotask` creates an async resource for each. */
const RESOLVED = Promise.resolve();

/**
 * Runs a task that keeps making more work for itself. A turn of Node's event loop for each run would cost more than a
 * small handler does, so the task runs as a microtask until its time slice is used up, and then waits for a turn.
 */
export class SlicedTask {
  private isRequested = false;
  private isWaitingForTurn = false;
  private sliceEndMs: number | undefined;

  constructor(private readonly task: () => void) {}

  /** Runs the task soon. Calls before that run count as one. */
  request(): void {
    if (this.isRequested) return;
    this.isRequested = true;
    const nowMs = performance.now();
    if (this.sliceEndMs === undefined) {
      this.sliceEndMs = nowMs + SLICE_MS;
      setImmediate(this.endSlice);
    }
    if (nowMs <= this.sliceEndMs) void RESOLVED.then(this.run);
    else this.isWaitingForTurn = true;
  }

  private readonly run = (): void => {
    this.isRequested = false;
    this.task();
  };

  private readonly endSlice = (): void => {
    this.sliceEndMs = undefined;
    if (!this.isWaitingForTurn) return;
    this.isWaitingForTurn = this.isRequested = false;
    this.request();
  };
}
