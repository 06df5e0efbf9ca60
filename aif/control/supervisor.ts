import type { AccessServer } from '../access/access-server.js';
import type { Bus } from '../communication/bus.js';
import type { Link } from '../communication/link.js';
import { messageOf } from '../errors.js';
import type { Launcher } from '../execution/launcher.js';
import {
  type Failure,
  HEARTBEAT_MS,
  type Progress,
  type WorkerApi,
  type WorkerPlan,
} from '../execution/protocol.js';
import { wallClockMs } from '../execution/scheduler.js';
import type { AimNode } from '../metadata/graph.js';
import type { ClockMode } from '../sdk/clock.js';
import { CONTROLLER_WORKER } from './boundary.js';
import { within } from './deadline.js';
import { Ledger } from './ledger.js';
import type { LogRecord } from './logs.js';
import { type FailureFacts, judge } from './policy.js';
import type { Services } from './services.js';
import { type SlotOwner, WorkerSlot } from './worker-slot.js';

export interface Timeouts {
  /** For a worker to set its AIMs up. */
  startMs: number;
  /** For a running worker to be silent. */
  livenessMs: number;
  /** For each stage of stopping. */
  stopMs: number;
}

export interface AimReport {
  name: string;
  pid: number;
  restarts: number;
  /** Messages meant for this AIM that it never handled. */
  dropped: number;
  /** `dead` if it failed for good. */
  status: 'alive' | 'dead';
}

export interface SupervisorOptions {
  run: string;
  clock: ClockMode;
  logLevel: string;
  timeouts: Timeouts;
  aims: AimNode[];
  links: Link[];
  bus: Bus;
  access: AccessServer;
  services: Services;
  launcherFor(worker: string): Launcher;
  /** No message is in flight. */
  onQuiet(): void;
  onFinish(): void;
  /** The run cannot go on. The message names the AIM. */
  onFatal(failure: Failure): void;
  onLog(record: LogRecord): void;
  onWarning(message: string): void;
}

const EXIT_GRACE_MS = 1000;
/** The broker may be away for this many liveness periods. */
const BROKER_PATIENCE = 3;

/** Starts the workers behind a barrier, watches them, and restarts or writes off those that fail. */
export class Supervisor {
  readonly ledger: Ledger;
  phase: FailureFacts['phase'] = 'starting';

  private readonly slots = new Map<string, WorkerSlot>();
  private readonly gone = new Set<string>();
  private readonly backOffs = new Set<NodeJS.Timeout>();
  private liveness: NodeJS.Timeout | undefined;
  private epochMs = 0;

  constructor(private readonly options: SupervisorOptions) {
    const owner: SlotOwner = {
      ...options,
      planFor: (slot) => this.planFor(slot),
      onProgress: (slot, progress) => this.onProgress(slot, progress),
      onFailure: (slot, failure) => this.onFailure(slot, failure),
    };
    for (const worker of new Set(options.aims.map((aim) => aim.worker))) {
      const aims = options.aims.filter((aim) => aim.worker === worker);
      this.slots.set(worker, new WorkerSlot(worker, aims, options.launcherFor(worker), owner));
    }
    this.ledger = new Ledger(options.links, [...this.slots.keys()]);
  }

  /** No message flows until every AIM is ready and every link connected. Resolves to whether the run is under way. */
  async start(): Promise<boolean> {
    const slots = [...this.slots.values()];
    for (const stage of [
      (slot: WorkerSlot) => slot.launch(),
      (slot: WorkerSlot) => slot.peer.call('connect', null),
    ]) {
      const passed = await Promise.all(slots.map((slot) => this.attempt(slot, stage(slot))));
      if (passed.includes(false) || this.phase !== 'starting') return false;
    }
    this.phase = 'running';
    this.epochMs = wallClockMs();
    this.liveness = setInterval(() => this.checkLiveness(), HEARTBEAT_MS);
    await Promise.all(slots.map((slot) => this.attempt(slot, this.begin(slot))));
    return true;
  }

  /** Moves the stepped clock to the next timer. */
  advance(): void {
    for (const worker of this.ledger.advance())
      this.slots.get(worker)!.peer.notify('advance', this.ledger.now);
  }

  /** From now on, only fresh reports count towards quiet. */
  watch(): void {
    void this.broadcast('watch', ++this.ledger.round);
  }

  /** Stops timers and restarts. Workers go on handling what is in flight. */
  halt(): void {
    this.phase = 'stopping';
    this.backOffs.forEach(clearTimeout);
    for (const slot of this.slots.values()) if (slot.state !== 'running') this.writeOff(slot, slot.aims);
    void this.broadcast('halt', null);
  }

  /** Calls every running worker. One that dies meanwhile is dealt with by supervision, so this never rejects. */
  private async broadcast<K extends keyof WorkerApi>(
    method: K,
    argument: Parameters<WorkerApi[K]>[0],
  ): Promise<void> {
    await Promise.allSettled(this.running.map(({ peer }) => peer.call(method, argument)));
  }

  /** Runs every AIM's `stop` hook, and returns the workers that had not finished in time. */
  async runStopHooks(): Promise<string[]> {
    const late = this.running.map(async ({ name, peer }) => {
      const isDone = await within(
        this.options.timeouts.stopMs,
        Promise.allSettled([peer.call('stop', null)]),
      );
      return isDone ? [] : [name];
    });
    return (await Promise.all(late)).flat();
  }

  async close(): Promise<void> {
    this.phase = 'stopping';
    this.backOffs.forEach(clearTimeout);
    clearInterval(this.liveness);
    await Promise.all([...this.slots.values()].map((slot) => slot.kill(slot.isUp ? EXIT_GRACE_MS : 0)));
  }

  report(): AimReport[] {
    return this.options.aims
      .filter(({ worker }) => worker !== CONTROLLER_WORKER)
      .map((aim) => {
        const slot = this.slots.get(aim.worker)!;
        const isDead = this.gone.has(aim.name);
        // While the run goes on, what a live AIM has not read yet is only waiting.
        const unread = isDead || this.phase === 'stopping' ? this.ledger.undeliveredTo(aim.name) : 0;
        const [restarts, dropped] = [Math.max(0, slot.incarnation), slot.droppedBy(aim) + unread];
        return { name: aim.name, pid: slot.pid, restarts, dropped, status: isDead ? 'dead' : 'alive' };
      });
  }

  private get running(): WorkerSlot[] {
    return [...this.slots.values()].filter(({ state }) => state === 'running');
  }

  private planFor(slot: WorkerSlot): WorkerPlan {
    const { clock, logLevel, aims, links, access } = this.options;
    const own = new Set(slot.aims.map(({ name }) => name));
    const lossy = links.filter(({ to, isLossless }) => own.has(to.aim) && !isLossless);
    return {
      clock,
      logLevel,
      isDurable: slot.incarnation < slot.restartLimit,
      links: links.filter(({ from, to }) => own.has(from.aim) || own.has(to.aim)),
      aims: slot.aims.map((node) => ({
        node,
        index: aims.indexOf(node),
        resources: access.resourcesOf(node),
        checkpoint: slot.checkpoints.get(node.name),
        lossyPositions: Object.fromEntries(lossy.map((link) => [link.id, this.ledger.consumedOn(link)])),
      })),
    };
  }

  /** Whether a stage of a worker's start succeeded in time. If not, its failure has been dealt with. */
  private async attempt(
    slot: WorkerSlot,
    stage: Promise<unknown>,
    incarnation = slot.incarnation,
  ): Promise<boolean> {
    const { startMs } = this.options.timeouts;
    const outcome = await within(
      startMs,
      stage.then(() => true as const, messageOf),
    );
    if (outcome === true) return true;
    if (slot.state !== 'down' && slot.incarnation === incarnation) {
      this.onFailure(slot, { message: outcome ?? `it was not ready after ${startMs / 1000} s` });
    }
    return false;
  }

  private async begin(slot: WorkerSlot): Promise<void> {
    slot.state = 'running';
    slot.silentChecks = 0;
    const { peer } = slot;
    await peer.call('start', { ...this.ledger.now, epochMs: this.epochMs });
    if (this.ledger.round > 0) await peer.call('watch', this.ledger.round);
  }

  private async restart(slot: WorkerSlot): Promise<void> {
    await slot.kill();
    if (this.phase !== 'running') return;
    await slot.launch();
    await slot.peer.call('forget', [...this.gone]);
    await slot.peer.call('connect', null);
    await this.begin(slot);
  }

  private onProgress(slot: WorkerSlot, progress: Progress): void {
    this.ledger.record(slot.name, progress);
    if (progress.isHeartbeat && this.ledger.isBehind(slot.name)) slot.peer.notify('advance', this.ledger.now);
    if (this.ledger.isQuiet) this.options.onQuiet();
  }

  private onFailure(slot: WorkerSlot, failure: Failure): void {
    const lost = slot.aims.filter(({ name }) => (failure.aim ?? name) === name || slot.state !== 'running');
    const verdict = judge({
      phase: this.phase,
      restarts: slot.incarnation,
      restartLimit: slot.restartLimit,
      lost,
    });
    const who = failure.aim ?? lost.map(({ name }) => name).join(', ');
    const message = `${who} failed${this.phase === 'starting' ? ' to start' : ''}: ${failure.message}`;
    if (verdict.action === 'restart') {
      this.options.onWarning(`${message}\nRestarting it (${slot.incarnation + 1} of ${slot.restartLimit}).`);
      void slot.kill();
      this.ledger.reset(slot.name);
      const backOff = setTimeout(() => {
        this.backOffs.delete(backOff);
        void this.attempt(slot, this.restart(slot), slot.incarnation + 1);
      }, verdict.delayMs);
      this.backOffs.add(backOff);
      return;
    }
    if (verdict.action === 'fail') this.options.onFatal({ ...failure, message });
    else this.options.onWarning(`${message}\nThe run goes on without it.`);
    this.writeOff(slot, lost);
  }

  private writeOff(slot: WorkerSlot, aims: AimNode[]): void {
    for (const { name } of aims) {
      this.gone.add(name);
      this.ledger.removeAim(name);
    }
    if (slot.aims.every(({ name }) => this.gone.has(name))) {
      void slot.kill();
      this.ledger.removeWorker(slot.name);
    }
    for (const other of this.slots.values()) {
      if (other.isUp) other.peer.call('forget', [...this.gone]).catch(() => undefined);
    }
    this.watch();
  }

  /** Counts checks and not time, so that a suspended machine or a busy controller condemns no one. */
  private checkLiveness(): void {
    const { livenessMs } = this.options.timeouts;
    const limit = Math.max(2, livenessMs / HEARTBEAT_MS);
    // Our own worker's heartbeats go through the broker too. While they are missing, no other worker is to blame.
    const own = this.slots.get(CONTROLLER_WORKER)!;
    if (++own.silentChecks > limit * BROKER_PATIENCE)
      this.options.onFatal({ message: 'the broker is not answering' });
    if (own.silentChecks > 2) return;
    for (const slot of this.slots.values()) {
      if (slot === own || slot.state !== 'running' || ++slot.silentChecks <= limit) continue;
      this.onFailure(slot, { message: `it gave no sign of life for ${livenessMs / 1000} s` });
    }
  }
}
