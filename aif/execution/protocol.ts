import type { PinnedResource } from '../access/resource.js';
import type { InputCheckpoint } from '../communication/input-port.js';
import type { Link } from '../communication/link.js';
import type { OutputCheckpoint } from '../communication/output-port.js';
import type { AimNode } from '../metadata/graph.js';
import type { ClockMode } from '../sdk/clock.js';

export const PROTOCOL_VERSION = 1;
export const HEARTBEAT_MS = 500;

/** All that a worker is told outside the bus. */
export interface WorkerIdentity {
  run: string;
  worker: string;
  incarnation: number;
}

/** Where an AIM stood between two events. */
export interface Checkpoint {
  snapshot?: Uint8Array;
  timersFired: number;
  inputs: Record<string, InputCheckpoint>;
  outputs: Record<string, OutputCheckpoint>;
}

export interface AimPlan {
  node: AimNode;
  /** Its place in the graph, which envelopes carry. */
  index: number;
  /** By parameter name. */
  resources: Record<string, PinnedResource>;
  checkpoint?: Checkpoint;
  /** By link id: how far an earlier incarnation is known to have read each link that cannot be replayed. */
  lossyPositions: Record<number, number>;
}

export interface WorkerPlan {
  clock: ClockMode;
  logLevel: string;
  /** Whether the worker may be restarted, and so takes checkpoints. */
  isDurable: boolean;
  aims: AimPlan[];
  /** Each link with an end in this worker. */
  links: Link[];
}

/** A reading of the stepped clock. */
export interface Instant {
  timeMs: number;
  step: number;
}

/** A worker's heartbeat, and its part in finding out when no message is in flight. */
export interface Progress {
  isIdle: boolean;
  isHeartbeat: boolean;
  step: number;
  /** The last `watch` that the worker has seen. */
  round: number;
  nextTimerMs: number | null;
  /** Pairs of a link's id and its position, flattened. */
  sent: number[];
  consumed: number[];
  /** For each AIM of the plan, in order. */
  dropped: number[];
}

export interface Failure {
  /** Absent if the worker as a whole failed. */
  aim?: string;
  message: string;
  stack?: string;
  /** Whether the user's input is to blame. */
  isInputError?: boolean;
}

export interface StorageKey {
  /** The AIM whose store it is; null for the shared one. */
  owner: string | null;
  key: string;
}

/** What a worker may ask of the controller. */
export interface ControllerApi {
  join(hello: { protocol: number }): WorkerPlan;
  /** Every AIM is set up, and every subscription is in force. */
  ready(nothing: null): void;
  progress(progress: Progress): void;
  failed(failure: Failure): void;
  finish(nothing: null): void;
  checkpoint(saved: { aim: string; checkpoint: Checkpoint }): void;
  storagePut(entry: StorageKey & { value: Uint8Array }): Promise<void>;
  storageGet(entry: StorageKey): Promise<Uint8Array | undefined>;
  storageList(entry: StorageKey): Promise<string[]>;
  storageDelete(entry: StorageKey): Promise<void>;
  /** The next piece of the pinned file with this hash. */
  accessRead(piece: { hash: string; offset: number }): Promise<Uint8Array>;
}

/** What the controller may ask of a worker, in the order of a run. */
export interface WorkerApi {
  /** Resolves when every output has heard from each of its readers. */
  connect(nothing: null): Promise<void>;
  /** `epochMs` is the run's time 0, in milliseconds since 1970. */
  start(from: Instant & { epochMs: number }): void;
  advance(to: Instant): void;
  /** Report now, and whenever the worker falls idle. */
  watch(round: number): void;
  /** These AIMs are gone for good. */
  forget(aims: string[]): void;
  /** Fire no more timers. */
  halt(nothing: null): void;
  /** Run each AIM's `stop` hook. */
  stop(nothing: null): Promise<void>;
}
