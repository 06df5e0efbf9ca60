import type { MessageInfo } from '../communication/links/envelope.js';
import type { PortSpec } from '../communication/links/output-port.js';
import type { ClockMode, ParameterValue } from '../metadata/graph.js';
import type { AimReport, AimStats } from './reports.js';
import type { ShadowReport } from './swap/shadow.js';
import type { SwapResult } from './swap/swap.js';
import type { RunResult } from './workflow-run.js';

/** What replaces an AIM in a swap. Give an implementation, values of parameters, or both. */
export interface Replacement {
  /** An AIM, all replicas of one, or a composite. By default, every AIM that has a parameter in `set`. */
  aim?: string;
  /** The new code, as for `--swap`. By default the AIM keeps its code. */
  implementation?: string;
  /** Such as `{ model: 'models/new' }`, or `{ 'PE-AI.gain': 2 }` for one AIM. */
  set?: Record<string, ParameterValue>;
  /** Starts without the old instance's snapshot. */
  isFresh?: boolean;
  /** The folder that relative paths start from; the current one by default. */
  cwd?: string;
}

export interface ShadowRequest extends Replacement {
  /** How far apart two numbers may be, and still agree. */
  tolerance?: number;
}

/** An echo or a shadow. It continues until it is stopped or the run ends. */
export interface Session<Result> {
  readonly ended: Promise<Result>;
  stop(): Promise<Result>;
}

export type Echo =
  | { kind: 'message'; aim: string; port: string; typeName: string; message: unknown; info: MessageInfo }
  /** The listener was too slow to be given `count` messages. The run itself lost nothing. */
  | { kind: 'skipped'; aim: string; port: string; count: number };

export interface EchoRequest {
  /** `AIM.PORT`, or the name of one of the workflow's own ports. */
  port: string;
  /** Selects the input, where an input and an output have the same name. */
  isInput?: boolean;
}

export interface RunStats {
  id: string;
  workflow: string;
  state: 'starting' | 'running' | 'paused' | 'stopping';
  clock: ClockMode;
  /** The workflow's own ports. */
  inputs: PortSpec[];
  outputs: PortSpec[];
  /** When these were read, in milliseconds since 1970. */
  atMs: number;
  aims: AimStats[];
}

/**
 * The operations on a running workflow, in this process or in another. An unknown name throws an
 * `InputError`, and anything else that cannot be done throws a `RunError`. The calls on AIMs return a report
 * on each AIM that matched.
 */
export interface Operations {
  /** Resolves when the run has ended, and its processes are gone. */
  readonly result: Promise<RunResult>;
  stats(): Promise<RunStats>;
  /** Pauses every AIM, and the run's clock. */
  pause(): Promise<void>;
  resume(): Promise<void>;
  stop(): Promise<RunResult>;
  aimStatus(aim: string): Promise<AimReport[]>;
  pauseAim(aim: string): Promise<AimReport[]>;
  resumeAim(aim: string): Promise<AimReport[]>;
  /** Stops an AIM permanently. Messages sent to it afterwards are counted as dropped. */
  stopAim(aim: string): Promise<AimReport[]>;
  /** Replaces AIMs between two messages. If it rejects, the old ones are still running. `signal` cancels it. */
  swap(replacement: Replacement, signal?: AbortSignal): Promise<SwapResult>;
  /** Runs a candidate beside each AIM that matches, gives it the same inputs, and compares their outputs. */
  shadow(
    request: ShadowRequest,
    onReport?: (reports: ShadowReport[]) => void,
  ): Promise<Session<ShadowReport[]>>;
  /**
   * Copies a port's messages to a listener. A promise from the listener delays the next copy, and never the
   * run.
   */
  echo(request: EchoRequest, listener: (echo: Echo) => void | Promise<void>): Promise<Session<void>>;
  write(port: string, message: unknown, key?: string): Promise<void>;
  endInput(): void | Promise<void>;
}
