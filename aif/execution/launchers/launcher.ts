import type { AimProgram, ShippedCode } from '../../metadata/graph.js';
import type { WorkerIdentity } from '../protocol.js';

export interface WorkerEvents {
  /** A line of the worker's output: a pino record, or anything that its code printed. */
  onLine(line: string): void;
  /** The worker ended, although `kill` was not called. */
  onExit(reason: string): void;
}

export interface LaunchedWorker {
  /** 0 until it has been started. */
  readonly pid: number;
  /** The machine that a remote worker runs on. */
  readonly host?: string;
  /** Called when the worker has asked for its plan. */
  onJoin?(): void;
  /** Ends the worker, and resolves when it is gone. With `graceMs` it may first flush its output and exit. */
  kill(graceMs?: number): Promise<void>;
}

/** How to run one worker's process. */
export interface LaunchPolicy {
  isLowPriority: boolean;
  memoryBytes?: number;
  /** The memory that its AIMs ask for. */
  requestedBytes?: number;
  /** How many AIMs the worker hosts; 1 if absent. */
  aimCount?: number;
  /** How many workers the run has. */
  workerCount?: number;
  /** A program that speaks the worker protocol itself, and runs instead of worker-main.ts. */
  program?: AimProgram;
  shipped?: ShippedCode;
  /** The image that it runs in, and how many processors it may use there. */
  container?: { image: string; cpus?: number };
}

/** One way to run workers: inline, as processes on this machine, or through remote agents. */
export interface Launcher {
  /** Whether each worker is a process of its own. */
  readonly isIsolated: boolean;
  /** Whether workers run on other machines, so that their process ids mean nothing on this one. */
  readonly isRemote?: boolean;
  launch(identity: WorkerIdentity, events: WorkerEvents, policy: LaunchPolicy): LaunchedWorker;
  /** Takes over a worker that an earlier controller launched, if it is still running. */
  adopt?(identity: WorkerIdentity, events: WorkerEvents, policy: LaunchPolicy): LaunchedWorker | undefined;
}
