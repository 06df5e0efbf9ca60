import type { Directives } from '../execution/protocol.js';
import type { TapBatch, TapRequest } from '../execution/runner/tap.js';
import { wallClockMs } from '../execution/worker/scheduler.js';
import { findBuiltInPeers } from '../metadata/built-in-peers.js';
import type { AimNode } from '../metadata/graph.js';
import { createSerialQueue, type SerialQueue } from '../platform/serial-queue.js';
import { withTimeout } from '../platform/timeout.js';
import type { WorkerProcess } from './supervision/worker-process.js';
import type { WorkerRegistry } from './supervision/worker-registry.js';

export type TapListener = (batch: TapBatch) => void | Promise<void>;

export interface SavedDirectives {
  version: number;
  startedAtMs: number;
  pausedAtMs?: number;
  paused: string[];
}

/** Added to a restored version, to put it above any that the earlier controller sent after its last save. */
const UNSAVED_VERSIONS = 1000;

/**
 * Holds the pauses, taps and candidates that operators have asked for, and the run's real-time clock, which a pause
 * stops. Every worker is sent the whole state at each change, and when it starts or restarts.
 */
export class DirectiveStore {
  /** AIMs paused by name. They stay paused when the workflow is resumed. */
  readonly paused = new Set<string>();

  private readonly taps = new Map<
    number,
    { request: TapRequest; listener: TapListener; enqueue: SerialQueue }
  >();
  /** The implementations that a swap or a shadow is about to give messages to. */
  private readonly candidates = new Set<AimNode>();
  private version = 0;
  private startedAtMs = 0;
  /** The run's time at which the whole workflow was paused. */
  private pausedAtMs: number | undefined;

  constructor(
    private readonly registry: WorkerRegistry,
    private readonly timeoutMs: number,
  ) {}

  get isPaused(): boolean {
    return this.pausedAtMs !== undefined;
  }

  /** The run's time 0, in milliseconds since 1970. */
  get epochMs(): number {
    return this.pausedAtMs === undefined ? this.startedAtMs : wallClockMs() - this.pausedAtMs;
  }

  save(): SavedDirectives {
    const { version, startedAtMs, pausedAtMs } = this;
    return { version, startedAtMs, pausedAtMs, paused: [...this.paused] };
  }

  /** Taps are not restored, since their listeners belonged to the earlier controller. */
  restore({ version, startedAtMs, pausedAtMs, paused }: SavedDirectives): void {
    this.version = version + UNSAVED_VERSIONS;
    this.startedAtMs = startedAtMs;
    this.pausedAtMs = pausedAtMs;
    for (const aim of paused) this.paused.add(aim);
  }

  startClock(): void {
    this.startedAtMs = wallClockMs();
  }

  /** Pauses or resumes the whole run. Resolves to the workers that refused the call. */
  setPaused(isPaused: boolean): Promise<WorkerProcess[]> {
    this.startedAtMs = this.epochMs;
    this.pausedAtMs = isPaused ? (this.pausedAtMs ?? wallClockMs() - this.startedAtMs) : undefined;
    return this.publish();
  }

  /** Whether this AIM was paused by name, whatever the state of the whole run. */
  isAimPaused(aim: string): boolean {
    return this.paused.has(aim);
  }

  setAimsPaused(aims: string[], isPaused: boolean): Promise<WorkerProcess[]> {
    for (const aim of aims) {
      if (isPaused) this.paused.add(aim);
      else this.paused.delete(aim);
    }
    return this.publish();
  }

  /** Lifts every pause, so that a run that is ending can deliver what is in flight. */
  async resumeAll(): Promise<void> {
    if (!this.isPaused && this.paused.size === 0) return;
    this.paused.clear();
    await this.setPaused(false);
  }

  /** Resolves, once the workers have the tap, to a function that removes it. */
  async addTap(request: Omit<TapRequest, 'id'>, listener: TapListener): Promise<() => Promise<void>> {
    const id = ++this.version;
    this.taps.set(id, { request: { ...request, id }, listener, enqueue: createSerialQueue() });
    await this.publish();
    return async () => {
      if (this.taps.delete(id)) await this.publish();
    };
  }

  /**
   * Tells the AIMs that these implementations may get their messages, beside the present ones. Resolves, once they
   * know, to a function to call when the swap or the shadow is over.
   */
  async addCandidates(nodes: AimNode[]): Promise<() => void> {
    const peers = this.registry.aims.flatMap(({ node }) => Object.keys(node.builtInPeers ?? {}));
    if (peers.length === 0) return () => undefined;
    for (const node of nodes) this.candidates.add(node);
    await this.publish();
    return () => {
      for (const node of nodes) this.candidates.delete(node);
      void this.publish();
    };
  }

  /**
   * Passes a batch to its listener, if it comes from the worker of the tapped AIM. Batches are queued,
   * because after a swap or a restart two instances may send them at once.
   */
  async onTapped(batch: TapBatch, aims: ReadonlySet<string>): Promise<void> {
    const tap = this.taps.get(batch.id);
    if (!tap || !aims.has(tap.request.aim)) return;
    await tap.enqueue(async () => (this.taps.has(batch.id) ? tap.listener(batch) : undefined));
  }

  /** Resolves when the listeners have had all that these workers have tapped, or after `limitMs`. */
  async drainTaps(processes: WorkerProcess[], limitMs: number): Promise<void> {
    if (this.taps.size === 0) return;
    const drain = async (): Promise<void> => {
      await Promise.allSettled(processes.map(({ peer }) => peer.call('drainTaps', null)));
      await Promise.all([...this.taps.values()].map(({ enqueue }) => enqueue(() => Promise.resolve())));
    };
    await withTimeout(limitMs, drain());
  }

  /** No call is made until there is a directive, so a user's own worker need not implement it. */
  async sendTo({ peer }: WorkerProcess): Promise<void> {
    if (this.version > 0) await peer.call('direct', this.directives);
  }

  /** By AIM, its built-in peers, if a swap or a shadow may have changed them. */
  changedPeers(): Directives['builtInPeers'] {
    const { aims, options } = this.registry;
    if (this.candidates.size === 0 && aims.every(({ swaps }) => swaps === 0)) return undefined;
    const nodes = [...aims.map(({ node }) => node), ...this.candidates];
    return Object.fromEntries(
      findBuiltInPeers(nodes, options.links, (node) => options.access.resourcesOf(node)),
    );
  }

  private get directives(): Directives {
    const { version, isPaused, epochMs, pausedAtMs } = this;
    const taps = [...this.taps.values()].map(({ request }) => request);
    return {
      version,
      epochMs,
      taps,
      pausedAtMs,
      builtInPeers: this.changedPeers(),
      paused: isPaused ? this.registry.aims.map(({ node }) => node.name) : [...this.paused],
    };
  }

  /**
   * Sends the directives to every running worker, and resolves to those that refused the call. A frozen or
   * busy worker gets them late, and one that dies gets them at its restart.
   */
  private async publish(): Promise<WorkerProcess[]> {
    this.version++;
    const refusing: WorkerProcess[] = [];
    const calls = this.registry.running.map((process) =>
      this.sendTo(process).catch(() => process.isUp && refusing.push(process)),
    );
    await withTimeout(this.timeoutMs, Promise.all(calls));
    return refusing;
  }
}
