import type { WorkerIdentity } from './protocol.js';

export interface WorkerEvents {
  /** A line of the worker's output: a pino record, or anything that its code printed. */
  onLine(line: string): void;
  /** The worker ended without being told to. */
  onExit(reason: string): void;
}

export interface LaunchedWorker {
  pid: number;
  /** Ends the worker, and resolves when it is gone. With `graceMs` it may first flush its output and exit. */
  kill(graceMs?: number): Promise<void>;
}

/** One way to run workers. */
export interface Launcher {
  launch(identity: WorkerIdentity, events: WorkerEvents, policy: { isLowPriority: boolean }): LaunchedWorker;
}
