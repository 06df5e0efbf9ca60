import type { PinnedResource } from '../access/resource.js';
import type { InputCheckpoint } from '../communication/links/input-port.js';
import type { Link } from '../communication/links/link.js';
import type { OutputCheckpoint, PortSpec } from '../communication/links/output-port.js';
import type { AimNode, ClockMode } from '../metadata/graph.js';
import type { WorkerStreams } from '../storage/jetstream/stream-names.js';
import type { AimReadings } from './runner/readings.js';
import type { TapBatch, TapRequest } from './runner/tap.js';
import type { ShadowFindings } from './shadow/shadow-comparison.js';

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

export interface SavedCheckpoint {
  aim: string;
  /** With the plan's `swaps`, one that comes late from a replaced instance is ignored. */
  swaps?: number;
  checkpoint: Checkpoint;
}

export interface AimPlan {
  node: AimNode;
  /** Its place in the graph, which envelopes carry. */
  index: number;
  /** What its envelopes and acknowledgements carry. A restart raises it, and a swap does not. */
  incarnation: number;
  /** How many swaps of this AIM will have stood, once this instance runs. */
  swaps: number;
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
  /** Whether one `checkpoint` call may be for several AIMs. */
  storesTogether?: boolean;
  aims: AimPlan[];
  /** Each link with an end in this worker. */
  links: Link[];
  /** For a remote worker, which can use these in place of the controller's Storage, Access and `checkpoint`. */
  streams?: WorkerStreams;
}

/** A reading of the stepped clock. */
export interface ClockReading {
  timeMs: number;
  step: number;
}

/** What operators have asked for. Each replaces any of a lower version. */
export interface Directives {
  version: number;
  paused: string[];
  /** Set while the whole run is paused: the time at which its clock stands. */
  pausedAtMs?: number;
  /** The run's time 0, in milliseconds since 1970. A pause moves it. */
  epochMs: number;
  taps: TapRequest[];
}

/** One swap of one AIM. Ids rise, so a call that is late for its swap is refused. */
export interface SwapStep {
  id: number;
  aim: string;
}

/** Most handovers are one piece, which comes with the cut, since each further call keeps messages waiting. */
export interface SwapCut {
  checkpoint: Checkpoint;
  handoverBytes: number;
  firstPiece: Uint8Array;
}

/** A worker's heartbeat, and its part in finding out when no message is in flight. */
export interface ProgressReport {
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
  /** The AIMs that are not yet past their `start` hook. None, if absent. */
  starting?: string[];
}

export interface Failure {
  /** Absent if the worker as a whole failed. */
  aim?: string;
  message: string;
  stack?: string;
  /** Whether the user's input is to blame. */
  isInputError?: boolean;
}

/** What a worker had told its earlier controller, or been told by it. */
export interface RejoinState {
  isStarted: boolean;
  now: ClockReading;
  wantsFinish: boolean;
  isHalted: boolean;
  failures: Failure[];
}

export interface StorageKey {
  /** The AIM whose store it is; null for the shared one. */
  owner: string | null;
  key: string;
}

/** What a worker may ask of the controller. */
export interface ControllerApi {
  join(hello: { protocol: number }): WorkerPlan | Promise<WorkerPlan>;
  /** Every AIM is set up, and every subscription is in force. */
  ready(nothing: null): void;
  progress(progress: ProgressReport): void;
  failed(failure: Failure): void;
  finish(nothing: null): void;
  /** If the plan `storesTogether`, it may bring those of `others` of the worker's AIMs. All are stored, or none. */
  checkpoint(saved: SavedCheckpoint & { others?: SavedCheckpoint[] }): void | Promise<void>;
  /** With a reason the AIM is degraded, and without one it has recovered. */
  health(change: { aim: string; reason?: string }): void;
  /** Resolves when the listener is ready for the next batch. */
  tapped(batch: TapBatch): Promise<void>;
  storagePut(entry: StorageKey & { value: Uint8Array }): Promise<void>;
  storageGet(entry: StorageKey): Promise<Uint8Array | undefined>;
  storageList(entry: StorageKey): Promise<string[]>;
  storageDelete(entry: StorageKey): Promise<void>;
  /** The next piece of the pinned file with this hash. */
  accessRead(piece: { hash: string; offset: number }): Promise<Uint8Array>;
}

/** What the controller asks of every worker, in the order of a run. */
export interface LifecycleApi {
  /** Resolves when every output has heard from each of its readers. */
  connect(nothing: null): Promise<void>;
  /** `epochMs` is the run's time 0, in milliseconds since 1970. */
  start(from: ClockReading & { epochMs: number }): void;
  advance(to: ClockReading): void;
  /** Report now, and whenever the worker falls idle. */
  watch(round: number): void;
  /** These AIMs are gone for good. */
  forget(aims: string[]): void;
  /** From a controller that takes the run over. A swap that was under way is called off. */
  rejoin(nothing: null): RejoinState;
  /** Fire no more timers. */
  halt(nothing: null): void;
  /** Run each AIM's `stop` hook. */
  stop(nothing: null): Promise<void>;
}

export interface OperatingApi {
  /** Resolves when the AIMs that it pauses have come to rest. */
  direct(directives: Directives): Promise<void>;
  read(nothing: null): AimReadings[];
  /** Resolves when listeners have had all that was tapped. */
  drainTaps(nothing: null): Promise<void>;
  /** Stops one AIM for good: resolves after its `stop` hook, when its readers have all that it sent. */
  retire(aim: string): Promise<void>;
}

/** The steps of a swap, in order. The old and the new instance may be in one worker or in two. */
export interface SwapApi {
  /** New: set up. */
  prepare(step: SwapStep & { plan: AimPlan }): Promise<void>;
  /** New: subscribe, and keep what comes. */
  listen(step: SwapStep): Promise<void>;
  /** Old: stop between two events. A restart may begin from the checkpoint. */
  cut(step: SwapStep & { withSnapshot: boolean }): Promise<SwapCut>;
  /** Old: the next piece of the handover, which only a worker of the same release can read. */
  readHandover(step: SwapStep & { offset: number }): Uint8Array;
  writeHandover(step: SwapStep & { piece: Uint8Array }): void;
  /** New: restore and start, with nothing let out yet. Resolves to whether it took the snapshot. */
  adopt(step: SwapStep & { now: ClockReading; lastPiece: Uint8Array }): Promise<boolean>;
  /** Both: the new instance goes on if the swap stands, and else the old one. */
  settle(step: SwapStep & { stands: boolean }): void;
  /** Old: run the `stop` hook of the instance that was replaced, and free it after `limitMs` at most. */
  dismiss(step: SwapStep & { limitMs: number }): Promise<void>;
}

/** For a worker that hosts a shadow, and no AIM of the run. */
export interface ShadowApi {
  /** `compared` are the live AIM's outputs. */
  shadow(request: {
    plan: AimPlan;
    compared: PortSpec[];
    withSnapshot: boolean;
    tolerance: number;
  }): Promise<void>;
  /** Resolves, when the candidate has had the batch, to all that has been found so far. */
  feed(batch: TapBatch): Promise<ShadowFindings>;
}

export type WorkerApi = LifecycleApi & OperatingApi & SwapApi & ShadowApi;
