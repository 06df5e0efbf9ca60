import type { Directives } from '../execution/protocol.js';
import type { TapBatch, TapRequest } from '../execution/runner/tap.js';
import { wallClockMs } from '../execution/worker/scheduler.js';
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

/** More directives than can have been given since they were saved. */
const UNSAVED_VERSIONS = 1000;

/** Keeps what operators have asked for, pauses and taps, and tells it to each worker, also to one that comes later. */
export class DirectiveStore {
  /** AIMs paused by name. They stay paused when the workflow is resumed. */
  readonly paused = new Set<string>();

  private readonly taps = new Map<
    number,
    { request: TapRequest; listener: TapListener; enqueue: SerialQueue }
  >();
  private version = 0;
  private startedAtMs = 0;
  /** The run's time at which the whole workflow was paused. */
  private pausedAtMs: number | undefined;

  constructor(
    private readonly registry: WorkerRegistry,
    private readonly patienceMs: number,
  ) {}

  get isPaused(): boolean {
    return this.pausedAtMs !== undefined;
  }

  /** The run's time 0, in milliseconds since 1970. */
  get epochMs(): number {
    return this.pausedAtMs === undefined ? this.startedAtMs : wallClockMs() - this.pausedAtMs;
  }

  get hasTaps(): boolean {
    return this.taps.size > 0;
  }

  save(): SavedDirectives {
    const { version, startedAtMs, pausedAtMs } = this;
    return { version, startedAtMs, pausedAtMs, paused: [...this.paused] };
  }

  /** Taps are not kept, since their listeners were the earlier controller's. */
  restore({ version, startedAtMs, pausedAtMs, paused }: SavedDirectives): void {
    [this.version, this.startedAtMs, this.pausedAtMs] = [version + UNSAVED_VERSIONS, startedAtMs, pausedAtMs];
    for (const aim of paused) this.paused.add(aim);
  }

  startClock(): void {
    this.startedAtMs = wallClockMs();
  }

  setPaused(isPaused: boolean): Promise<WorkerProcess[]> {
    this.startedAtMs = this.epochMs;
    this.pausedAtMs = isPaused ? (this.pausedAtMs ?? wallClockMs() - this.startedAtMs) : undefined;
    return this.publish();
  }

  /** Whether it was paused by name. */
  isAimPaused(aim: string): boolean {
    return this.paused.has(aim);
  }

  setAimsPaused(aims: string[], isPaused: boolean): Promise<WorkerProcess[]> {
    for (const aim of aims) this.paused[isPaused ? 'add' : 'delete'](aim);
    return this.publish();
  }

  /** A run that is ending must deliver what is in flight. */
  async resumeAll(): Promise<void> {
    if (!this.isPaused && this.paused.size === 0) return;
    this.paused.clear();
    await this.setPaused(false);
  }

  /** Resolves, once the tap is in force, to a function that takes it off. */
  async addTap(request: Omit<TapRequest, 'id'>, listener: TapListener): Promise<() => Promise<void>> {
    const id = ++this.version;
    this.taps.set(id, { request: { ...request, id }, listener, enqueue: createSerialQueue() });
    await this.publish();
    return async () => {
      if (this.taps.delete(id)) await this.publish();
    };
  }

  /** After a swap or a restart, two instances' batches can be under way at once. */
  async onTapped(batch: TapBatch, aims: ReadonlySet<string>): Promise<void> {
    const tap = this.taps.get(batch.id);
    if (!tap || !aims.has(tap.request.aim)) return;
    await tap.enqueue(async () => (this.taps.has(batch.id) ? tap.listener(batch) : undefined));
  }

  /** Resolves when listeners have had every batch that has come. */
  async tapsHeard(): Promise<void> {
    await Promise.all([...this.taps.values()].map(({ enqueue }) => enqueue(() => Promise.resolve())));
  }

  /** A worker that nobody has asked anything of is not called, so it need not know the call. */
  async tell({ peer }: WorkerProcess): Promise<void> {
    if (this.version > 0) await peer.call('direct', this.directives);
  }

  private get directives(): Directives {
    const { version, isPaused, epochMs, pausedAtMs } = this;
    const taps = [...this.taps.values()].map(({ request }) => request);
    return {
      version,
      epochMs,
      taps,
      pausedAtMs,
      paused: isPaused ? this.registry.aims.map(({ node }) => node.name) : [...this.paused],
    };
  }

  /**
   * Resolves to the workers that refused the call. One that is frozen or busy gets it late, and one that dies gets it
   * at its restart.
   */
  private async publish(): Promise<WorkerProcess[]> {
    this.version++;
    const refusing: WorkerProcess[] = [];
    const told = this.registry.running.map((process) =>
      this.tell(process).catch(() => process.isUp && refusing.push(process)),
    );
    await withTimeout(this.patienceMs, Promise.all(told));
    return refusing;
  }
}
