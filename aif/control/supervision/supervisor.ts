import type { RpcPeer } from '../../communication/rpc-peer.js';
import { usageOf } from '../../execution/launchers/process-usage.js';
import {
  type Failure,
  HEARTBEAT_MS,
  type LifecycleApi,
  type ProgressReport,
} from '../../execution/protocol.js';
import { messageOf } from '../../platform/errors.js';
import { withTimeout } from '../../platform/timeout.js';
import type { DirectiveStore } from '../directive-store.js';
import type { QuiescenceDetector } from '../quiescence-detector.js';
import { decideRecovery, effectiveOnDegraded, type FailureContext } from './restart-policy.js';
import { checkWorkerHealth } from './watchdog.js';
import type { WorkerProcess } from './worker-process.js';
import type { WorkerRegistry } from './worker-registry.js';
import type { AimRecord, WorkerSlot } from './worker-slot.js';

export interface Timeouts {
  /** For a worker to set its AIMs up. */
  startMs: number;
  /** For a running worker to be silent. If given, it overrules each `LivenessTimeout`. */
  livenessMs: number;
  /** For each stage of stopping, and for an AIM to come to rest for a pause or a swap. */
  stopMs: number;
}

export interface SupervisorEvents {
  /** Every AIM is past its `start` hook, or the run goes on without it. */
  onStarted(): void;
  /** No message is in flight. */
  onQuiet(): void;
  onFinish(): void;
  /** The run cannot go on. The message names the AIM. */
  onFatal(failure: Failure): void;
  onWarning(message: string): void;
  onInfo(message: string): void;
}

export const EXIT_GRACE_MS = 1000;
/** A worker that has run so long is restarted at once, however often it failed before. */
const SOUND_AFTER_MS = 5000;

/** Starts the workers behind a barrier, watches them, and restarts or writes off those that fail. */
export class Supervisor {
  readonly quiescence: QuiescenceDetector;
  phase: FailureContext['phase'] = 'starting';

  private readonly backOffs = new Set<NodeJS.Timeout>();
  private readonly retiring = new Map<AimRecord, Promise<void>>();
  private readonly starting: Set<string>;
  private watchdog: NodeJS.Timeout | undefined;
  private isHalted = false;

  constructor(
    readonly registry: WorkerRegistry,
    readonly directives: DirectiveStore,
    readonly timeouts: Timeouts,
    private readonly events: SupervisorEvents,
  ) {
    this.starting = new Set(registry.aims.map(({ node }) => node.name));
    this.quiescence = registry.quiescence;
  }

  get haveAllStarted(): boolean {
    return this.starting.size === 0;
  }

  /** No message flows until every AIM is ready and every link connected. Resolves to whether the run is under way. */
  async start(): Promise<boolean> {
    const processes = this.registry.slots.map((slot) => this.launch(slot));
    for (const { launch } of processes) {
      const { isIsolated, isRemote } = launch.launcher;
      if (launch.policy.memoryBytes !== undefined && !isRemote && !(isIsolated && usageOf(process.pid)))
        this.events.onWarning(
          `${launch.worker}'s memory limit is not enforced: that needs Linux, and a process of its own.`,
        );
    }
    this.startWatchdog();
    for (const stage of [
      (each: WorkerProcess) => each.ready,
      ({ peer }: WorkerProcess) => peer.call('connect', null),
    ]) {
      const passed = await Promise.all(processes.map((process) => this.attempt(process, stage(process))));
      if (passed.includes(false) || this.phase !== 'starting') return false;
    }
    this.phase = 'running';
    this.directives.startClock();
    if (this.registry.options.deployment) {
      // From the first message on, another controller can take the run over.
      await this.registry.options.deployment.stateStore.save().catch(() => undefined);
      this.directives.startClock();
    }
    await Promise.all(processes.map((process) => this.attempt(process, this.begin(process))));
    return true;
  }

  startWatchdog(): void {
    this.watchdog = setInterval(() => {
      if (!checkWorkerHealth(this.registry)) this.events.onFatal({ message: 'the broker is not answering' });
    }, HEARTBEAT_MS);
  }

  /** Takes a new process of a slot into a run that is under way. Resolves to whether it runs. */
  relaunch(slot: WorkerSlot): Promise<boolean> {
    const process = this.launch(slot);
    const bringUp = async (): Promise<void> => {
      await process.ready;
      await process.peer.call('forget', this.registry.gone);
      await process.peer.call('connect', null);
      await this.begin(process);
    };
    return this.attempt(process, bringUp());
  }

  /** Starts a connected worker's AIMs and clock, and brings it up to date with the run. */
  async begin(process: WorkerProcess, state: 'running' | 'candidate' = 'running'): Promise<void> {
    process.state = state;
    [process.silentChecks, process.runningSinceMs] = [0, performance.now()];
    const { peer } = process;
    if (this.isHalted) await peer.call('halt', null);
    // A worker of a user's own may not know the call, and one that has ended fails the next.
    await this.directives.tell(process).catch(() => undefined);
    await peer.call('start', { ...this.quiescence.now, epochMs: this.directives.epochMs });
    if (this.quiescence.round > 0) await peer.call('watch', this.quiescence.round);
  }

  /** Makes a process the live one of its slot. */
  install(slot: WorkerSlot, process: WorkerProcess): void {
    const aims = slot.remaining;
    const recordOf = (name: string): AimRecord => aims.find(({ node }) => node.name === name)!;
    slot.process = process;
    this.quiescence.reset(slot.name);
    process.reports = {
      progress: (progress) => {
        aims.forEach((aim, at) => (aim.dropped = progress.dropped[at] ?? aim.dropped));
        this.onProgress(slot, progress);
      },
      failed: (failure) => this.onFailure(slot, failure),
      finish: () => {
        if (aims.some(({ node }) => node.mayFinish !== false)) this.events.onFinish();
      },
      checkpoint: (saved) => {
        for (const { aim, swaps = Infinity, checkpoint } of [saved, ...(saved.others ?? [])]) {
          const record = recordOf(aim);
          if (swaps >= record.swaps) record.checkpoint = checkpoint;
        }
        return this.registry.options.deployment?.stateStore.save();
      },
      health: ({ aim, reason }) => this.onHealth(recordOf(aim), reason),
    };
  }

  /** Moves the stepped clock to the next timer. */
  advance(): void {
    for (const worker of this.quiescence.advance())
      this.registry.slot(worker).process.peer.notify('advance', this.quiescence.now);
  }

  /** From now on, only fresh reports count towards quiet. */
  watch(): void {
    void this.broadcast('watch', ++this.quiescence.round);
  }

  /** Stops one AIM for good, in order. The rest of the run goes on. */
  retire(aim: AimRecord): Promise<void> {
    const retire = async (): Promise<void> => {
      const { slot, node } = aim;
      const { stopMs } = this.timeouts;
      if (slot.process.state === 'running') {
        const isDone = await withTimeout(
          stopMs,
          Promise.allSettled([slot.process.peer.call('retire', node.name)]),
        );
        if (!isDone)
          this.events.onWarning(`${node.name} did not stop and deliver within ${stopMs / 1000} s.`);
      }
      this.writeOff(slot, [aim], 'stopped');
    };
    if (!this.retiring.has(aim)) this.retiring.set(aim, retire());
    return this.retiring.get(aim)!;
  }

  isRetiring(aim: AimRecord): boolean {
    return this.retiring.has(aim);
  }

  /** Stops timers. Workers go on handling what is in flight. */
  halt(): void {
    this.isHalted = true;
    void this.broadcast('halt', null);
    void this.directives.resumeAll();
  }

  stopRestarting(): void {
    this.phase = 'stopping';
    this.backOffs.forEach(clearTimeout);
    for (const slot of this.registry.slots)
      if (slot.process.state !== 'running') this.writeOff(slot, slot.remaining, 'failed');
  }

  /** Runs every AIM's `stop` hook, and returns the workers that had not finished in time. */
  async runStopHooks(): Promise<string[]> {
    const late = this.registry.running.map(async ({ launch, peer }) => {
      const isDone = await withTimeout(this.timeouts.stopMs, Promise.allSettled([peer.call('stop', null)]));
      return isDone ? [] : [launch.worker];
    });
    return (await Promise.all(late)).flat();
  }

  /** Gives listeners what workers still hold for them. */
  async drainTaps(processes: WorkerProcess[], limitMs: number): Promise<void> {
    if (!this.directives.hasTaps) return;
    const sent = Promise.allSettled(processes.map(({ peer }) => peer.call('drainTaps', null)));
    await withTimeout(
      limitMs,
      sent.then(() => this.directives.tapsHeard()),
    );
  }

  async close(): Promise<void> {
    this.phase = 'stopping';
    this.backOffs.forEach(clearTimeout);
    clearInterval(this.watchdog);
    await this.registry.close(EXIT_GRACE_MS);
  }

  /** Calls every running worker. One that dies meanwhile is dealt with by supervision, so this never rejects. */
  private async broadcast<K extends keyof LifecycleApi>(
    method: K,
    argument: Parameters<LifecycleApi[K]>[0],
  ): Promise<void> {
    const peers: RpcPeer<LifecycleApi>[] = this.registry.running.map(({ peer }) => peer);
    await Promise.allSettled(peers.map((peer) => peer.call(method, argument)));
  }

  private launch(slot: WorkerSlot): WorkerProcess {
    this.install(slot, this.registry.launch(slot));
    return slot.process;
  }

  /** Whether a stage of a worker's start succeeded in time. If not, its failure has been dealt with. */
  private async attempt(process: WorkerProcess, stage: Promise<unknown>): Promise<boolean> {
    const { startMs } = this.timeouts;
    const outcome = await withTimeout(
      startMs,
      stage.then(() => true as const, messageOf),
    );
    if (outcome !== true) process.fail({ message: outcome ?? `it was not ready after ${startMs / 1000} s` });
    return outcome === true;
  }

  private async restart(slot: WorkerSlot): Promise<void> {
    await slot.process.kill();
    await this.registry.options.deployment?.stateStore.collect(slot);
    if (this.phase !== 'running' || slot.remaining.length === 0) return;
    slot.restarts++;
    slot.recentRestarts++;
    for (const aim of slot.remaining)
      Object.assign(aim, { droppedEarlier: aim.droppedEarlier + aim.dropped, dropped: 0, isDegraded: false });
    await this.relaunch(slot);
  }

  private onProgress(slot: WorkerSlot, progress: ProgressReport): void {
    this.quiescence.record(slot.name, progress, slot.names);
    if (!this.haveAllStarted && slot.process.state === 'running')
      this.markStarted([...slot.names].filter((name) => !progress.starting?.includes(name)));
    if (progress.isHeartbeat && this.quiescence.isBehind(slot.name))
      slot.process.peer.notify('advance', this.quiescence.now);
    if (this.quiescence.isQuiet) this.events.onQuiet();
  }

  private markStarted(aims: string[]): void {
    if (this.haveAllStarted) return;
    for (const aim of aims) this.starting.delete(aim);
    if (this.haveAllStarted) this.events.onStarted();
  }

  private onHealth(aim: AimRecord, reason: string | undefined): void {
    const [{ name }, onDegraded] = [aim.node, effectiveOnDegraded(aim.node)];
    if (this.isHalted || aim.isDegraded === (reason !== undefined)) return;
    aim.isDegraded = reason !== undefined;
    const message = `${name} is degraded: ${reason}.`;
    if (!aim.isDegraded) return this.events.onInfo(`${name} meets its deadline again.`);
    if (onDegraded === 'StopModule') return this.events.onFatal({ message });
    this.events.onWarning(
      onDegraded === 'StopAIM' ? `${message} It is stopped, and the run goes on.` : message,
    );
    if (onDegraded === 'StopAIM') void this.retire(aim);
  }

  private onFailure(slot: WorkerSlot, failure: Failure): void {
    const { process, restarts, restartLimit } = slot;
    const lost = slot.remaining.filter(
      ({ node }) => (failure.aim ?? node.name) === node.name || process.state !== 'running',
    );
    if (lost.length === 0) return;
    // One that fails while it is being stopped has done as it was told.
    const nodes = lost.flatMap((aim) => (this.retiring.has(aim) ? [] : [aim.node]));
    if (performance.now() - process.runningSinceMs > SOUND_AFTER_MS) slot.recentRestarts = 0;
    const verdict = decideRecovery({
      phase: this.phase,
      restarts,
      recentRestarts: slot.recentRestarts,
      restartLimit: nodes.length > 0 ? restartLimit : 0,
      lost: nodes,
    });
    const who = failure.aim ?? lost.map(({ node }) => node.name).join(', ');
    const message = `${who} failed${this.phase === 'starting' ? ' to start' : ''}: ${failure.message}`;
    if (verdict.action === 'restart') {
      this.events.onWarning(`${message}\nRestarting it (${restarts + 1} of ${restartLimit}).`);
      void process.kill(0, new Error(message));
      this.quiescence.reset(slot.name);
      const backOff = setTimeout(() => {
        this.backOffs.delete(backOff);
        void this.restart(slot);
      }, verdict.delayMs);
      this.backOffs.add(backOff);
      return;
    }
    if (verdict.action === 'fail') this.events.onFatal({ ...failure, message });
    else {
      this.events.onWarning(`${message}\nThe run goes on without it.`);
      this.markStarted(lost.map(({ node }) => node.name));
    }
    this.writeOff(slot, lost, 'failed');
  }

  writeOff(slot: WorkerSlot, aims: AimRecord[], end: AimRecord['end']): void {
    if (aims.length === 0) return;
    for (const aim of aims) {
      aim.end ??= end;
      this.quiescence.removeAim(aim.node.name);
    }
    if (slot.remaining.length === 0) {
      void slot.process.kill(end === 'stopped' ? EXIT_GRACE_MS : 0);
      this.quiescence.removeWorker(slot.name);
    }
    const { gone, slots } = this.registry;
    for (const { process } of slots)
      if (process.isUp) process.peer.call('forget', gone).catch(() => undefined);
    this.watch();
  }
}
