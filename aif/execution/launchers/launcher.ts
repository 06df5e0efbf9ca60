import type { AimProgram, ShippedCode } from '../../metadata/graph.js';
import type { WorkerIdentity } from '../protocol.js';

export interface WorkerEvents {
  /** A line of the worker's output: a pino record, or anything that its code printed. */
  onLine(line: string): void;
  /** The worker ended without being told to. */
  onExit(reason: string): void;
}

export interface LaunchedWorker {
  /** 0 until it has been started. */
  readonly pid: number;
  /** Of a remote one. */
  readonly host?: string;
  /** It has asked for its plan. */
  onJoin?(): void;
  /** Ends the worker, and resolves when it is gone. With `graceMs` it may first flush its output and exit. */
  kill(graceMs?: number): Promise<void>;
}

export interface LaunchPolicy {
  isLowPriority: boolean;
  memoryBytes?: number;
  /** How many AIMs the worker hosts; 1 if absent. */
  aimCount?: number;
  /** How many workers the run has. */
  workerCount?: number;
  /** A program that is a worker itself, in place of ours. */
  program?: AimProgram;
  shipped?: ShippedCode;
  /** The image that it runs in, and how many processors it may use there. */
  container?: { image: string; cpus?: number };
}

/** One way to run workers. */
export interface Launcher {
  /** Whether each worker is a process of its own. */
  readonly isIsolated: boolean;
  /** Then a process id means nothing on this machine. */
  readonly isRemote?: boolean;
  launch(identity: WorkerIdentity, events: WorkerEvents, policy: LaunchPolicy): LaunchedWorker;
  /** Takes back one that an earlier controller launched, if it still runs. */
  adopt?(identity: WorkerIdentity, events: WorkerEvents, policy: LaunchPolicy): LaunchedWorker | undefined;
}
