import { setImmediate } from 'node:timers/promises';
import { deserialize, serialize } from 'node:v8';
import type { Logger } from 'pino';
import { CauseSource } from '../../communication/links/envelope.js';
import type { Caller } from '../../communication/rpc-peer.js';
import { messageOf } from '../../platform/errors.js';
import { withTimeout } from '../../platform/timeout.js';
import type { Aim, AimDefinition, Hooks, SnapshotPurpose } from '../aim.js';
import type { AimPlan, Checkpoint, ControllerApi } from '../protocol.js';
import type { CheckpointBatcher } from '../worker/checkpoint-batcher.js';
import type { Scheduler } from '../worker/scheduler.js';
import { AimClock, type TimerProgress } from './aim-clock.js';
import { createAim, type Handlers, sentTooEarly } from './aim-context.js';
import { type AimCounters, AimMeter } from './aim-meter.js';
import { AimPorts, type PortsHandover, type PortsHost } from './aim-ports.js';
import { Checkpointer } from './checkpointer.js';
import { Dispatcher } from './dispatcher.js';
import { EventLoop } from './event-loop.js';
import { type AimState, Taps } from './tap.js';

/** A `start` hook that is still going after so long is taken to be the AIM's main work. */
const LONG_START_MS = 5000;

/** What a runner needs from the worker that hosts it. */
export interface RunnerHost extends PortsHost {
  scheduler: Scheduler;
  controller: Caller<ControllerApi>;
  checkpoints: CheckpointBatcher;
  log: Logger;
  /** The runner has done all that it can for now. */
  onSettled(): void;
  onFailure(runner: AimRunner, error: unknown): void;
}

/** An AIM of the controller's own, which may take its inputs undecoded, with their whole envelopes as `info`. */
export interface HostedDefinition extends AimDefinition {
  takesBytes?: boolean;
}

/** All that a successor needs to stand exactly where an instance stood. */
export interface Handover extends AimState {
  ports: PortsHandover;
  timersFired: number;
  tally: AimCounters;
}

/** A loop of sends that never has to wait would starve its worker, so every so many `writable`s wait a turn. */
const YIELD_EVERY = 256;

/** Takes one instance of an AIM through its life: set-up, start, pauses, a handover or a stop. */
export class AimRunner {
  readonly name: string;
  readonly ports: AimPorts;
  readonly meter: AimMeter;
  readonly taps: Taps;
  readonly checkpointer: Checkpointer;
  /** It has called `finish`. Behind a shut gate that waits, as a message does. */
  wantsFinish = false;
  /** Whether its `start` hook has returned, or has turned out to be its main work. */
  hasStarted = false;

  private readonly log: Logger;
  private readonly loop: EventLoop;
  private readonly timers: AimClock;
  private readonly life = new AbortController();
  private readonly handlers: Handlers = new Map();
  private readonly dispatcher: Dispatcher;
  private hooks: Hooks = {};
  private phase: 'setup' | 'running' | 'retiring' | 'closed' = 'setup';
  private pause: { over: Promise<void>; end(): void } | undefined;

  private writables = 0;

  constructor(
    private readonly plan: AimPlan,
    private readonly host: RunnerHost,
  ) {
    const aim = (this.name = plan.node.name);
    const wake = (): void => this.loop.wake();
    this.log = host.log.child({ aim });
    this.taps = new Taps({
      send: (batch) => host.controller.call('tapped', batch),
      withState: (take) => this.withState(take),
    });
    this.timers = new AimClock(host.scheduler, wake);
    this.checkpointer = new Checkpointer(host.plan.isDurable ? () => this.saveCheckpoint() : undefined, () =>
      host.checkpoints.request(this.checkpointer),
    );
    this.meter = new AimMeter(plan.node, (reason) => {
      host.controller.call('health', { aim, reason }).catch(() => undefined);
    });
    this.loop = new EventLoop({
      next: () => (this.phase === 'running' && !this.pause ? this.dispatcher.next() : undefined),
      onSettled: () => host.onSettled(),
      onFailure: (error) => this.fail(error),
    });
    this.ports = new AimPorts(plan, host, {
      wake,
      warn: (message) => this.log.warn(message),
      onArrival: (envelope) => this.phase === 'running' && host.scheduler.advance(envelope),
    });
    const { ports, timers, handlers, meter, checkpointer, taps, log } = this;
    const parts = { ports, timers, handlers, meter, checkpointer, taps, log };
    this.dispatcher = new Dispatcher(parts, plan.checkpoint?.timersFired ?? 0);
  }

  get isIdle(): boolean {
    if (this.phase !== 'running') return this.isClosed;
    return this.loop.isIdle && !this.timers.hasDue && this.ports.isIdle;
  }

  get isClosed(): boolean {
    return this.phase === 'closed';
  }

  /** Runs the AIM's set-up. Its ports are not open yet. */
  async load(definition: HostedDefinition): Promise<void> {
    const { node, checkpoint } = this.plan;
    this.dispatcher.takesBytes = definition.takesBytes ?? false;
    const hooks = (this.hooks = (await definition.setup(this.createContext())) ?? {});
    this.dispatcher.hasSnapshot = hooks.snapshot !== undefined;
    if (node.periodMs && hooks.period)
      this.timers.clock.every(node.periodMs, (index) => hooks.period!(index));
    await this.restore(checkpoint?.snapshot);
    for (const { receivers, spec } of this.ports.inputs) {
      if (receivers.length === 0 || spec.isAuxiliary || this.handlers.has(spec.name)) continue;
      this.log.warn(`input ${spec.name} has no handler, so its messages will be dropped`);
    }
  }

  async start(): Promise<void> {
    // With no checkpoint, `start` is a replay of the first one. After a checkpoint, what it sends is new.
    await withTimeout(LONG_START_MS, this.begin(this.plan.checkpoint ? CauseSource.none : CauseSource.start));
    this.hasStarted = !this.isClosed;
  }

  /** Resolves when the `stop` hook has had its turn. */
  async stop(): Promise<void> {
    if (this.phase === 'running') await this.runHook('stop');
  }

  /** Takes no more events, runs the `stop` hook, and resolves when its readers have all that it sent. */
  async retire(): Promise<void> {
    if (this.phase !== 'running') return;
    this.phase = 'retiring';
    this.pause?.end();
    this.timers.close();
    await this.runHook('stop');
    await this.ports.delivered();
  }

  /** Resolves when the AIM has come to rest, or has been told to go on. */
  async setPaused(isPaused: boolean): Promise<void> {
    if (isPaused === (this.pause !== undefined) || this.phase !== 'running') return;
    this.pause?.end();
    let end!: () => void;
    this.pause = isPaused ? { over: new Promise((resolve) => (end = resolve)), end } : undefined;
    await this.loop.untilDoneOrParked(this.runHook(isPaused ? 'pause' : 'resume'));
  }

  /**
   * Stops between two events, and says where it stands. Nothing changes until `carryOn` or `giveWay`.
   * The handover may be called off while the current event runs, so `isWanted` is asked at the last moment.
   */
  async handOver(
    withSnapshot: boolean,
    isWanted: () => boolean,
  ): Promise<{ handover: Handover; checkpoint: Checkpoint }> {
    return this.loop.betweenEvents(async () => {
      // One turn lets what the AIM has sent to itself arrive. None may pass between the snapshot and the ports.
      await setImmediate();
      const state = await this.state(withSnapshot);
      if (this.phase !== 'running') throw new Error('it is being stopped');
      if (!isWanted()) throw new Error('the swap was called off');
      this.taps.flush();
      const { ports } = this;
      const { timersFired } = this.dispatcher;
      ports.traffic.hold();
      return {
        handover: { ...state, ports: ports.handOver(), timersFired, tally: this.meter.tally },
        checkpoint: { ...ports.checkpoint(), timersFired, snapshot: state.snapshot },
      };
    });
  }

  /** Restores and starts behind a shut gate, so that a failure leaves no trace. Returns whether it took the snapshot. */
  async takeOver(handover: Handover): Promise<boolean> {
    this.ports.takeOver(handover.ports, handover.lastSent);
    this.dispatcher.timersFired = handover.timersFired;
    this.meter.tally = handover.tally;
    await this.restore(handover.snapshot).catch((error: unknown) => {
      const remedy = 'Use --fresh to start it without that state';
      throw new Error(`it could not restore the old instance's state: ${messageOf(error)}. ${remedy}`, {
        cause: error,
      });
    });
    await this.loop.untilDoneOrParked(this.begin(CauseSource.none, handover.timers));
    return handover.snapshot !== undefined && this.hooks.restore !== undefined;
  }

  /** Opens the gate: for a successor whose swap stands, or for an instance whose swap was called off. */
  proceed(): void {
    this.ports.traffic.release();
    if (this.wantsFinish) this.finish();
    this.checkpointer.count();
    this.loop.wake();
  }

  /** Runs the `stop` hook of an instance that has been replaced. It can send nothing, and its failure harms no one. */
  async stopReplaced(): Promise<void> {
    this.disconnect();
    try {
      await this.hooks.stop?.();
    } catch (error) {
      this.log.warn(`the stop hook of the instance that was replaced failed: ${messageOf(error)}`);
    }
  }

  maintain(): void {
    if (this.isClosed || this.ports.traffic.isHolding) return;
    this.ports.maintain();
    this.checkpointer.maintain();
    const fault = this.loop.current?.hasParked ? undefined : this.meter.checkStuck(performance.now());
    if (fault) this.fail(new Error(fault));
  }

  forget(aim: string): void {
    this.ports.each((port) => port.forget(aim));
    this.loop.wake();
  }

  close(): void {
    this.disconnect();
    this.life.abort();
  }

  private disconnect(): void {
    this.phase = 'closed';
    this.loop.close();
    this.timers.close();
    this.ports.close();
  }

  private createContext(): Aim {
    const { controller } = this.host;
    const { log, handlers, ports } = this;
    return createAim(
      this.plan,
      { controller, log, handlers },
      {
        clock: this.timers.clock,
        signal: this.life.signal,
        send: (port, message, key) => this.send(port, message, key),
        writable: (port) => this.writable(port),
        select: (port, prefixes) => this.select(port, prefixes),
        lastSent: (port) => ports.output(port).lastSent(),
        fail: (error) => this.fail(error),
        finish: () => this.finish(),
      },
    );
  }

  private send(port: string, message: unknown, key: string | undefined): void {
    if (this.isClosed) return;
    if (this.phase === 'setup') throw sentTooEarly(port);
    const { scheduler } = this.host;
    const [output, timeMs] = [this.ports.output(port), scheduler.nowMs()];
    const event = this.loop.current ?? { source: CauseSource.none, sequence: 0 };
    const payload = output.send(message, key, { timeMs, step: scheduler.step, event });
    this.meter.countSent(port, payload.length);
    if (this.taps.isOn) {
      const info = { sender: this.name, sequence: output.sequence, timeMs, key: key ?? '' };
      this.taps.add({ kind: 'output', port, info, payload });
    }
    if (this.loop.current) return;
    this.checkpointer.count();
    this.loop.wake();
  }

  private async writable(port: string): Promise<void> {
    const output = this.ports.output(port);
    // A loop of sends in an instance that is gone would otherwise spin for ever, in a process that may live on.
    if (this.life.signal.aborted) return new Promise(() => undefined);
    // A source's loop of sends may be all of its `start` hook.
    this.hasStarted ||= this.writables > 0 || output.isBlocked;
    if (output.isBlocked && !this.isClosed) await this.loop.park(output.writable());
    else if (++this.writables % YIELD_EVERY === 0) await this.loop.park(setImmediate());
    while (this.pause && this.phase === 'running') await this.loop.park(this.pause.over);
  }

  /** Behind a shut gate no producer can confirm it, and a successor's `start` must be able to end. */
  private async select(port: string, prefixes: readonly string[]): Promise<void> {
    const confirmed = this.ports.input(port).select(prefixes);
    if (!this.ports.traffic.isHolding) await this.loop.park(confirmed);
  }

  private finish(): void {
    if (this.plan.node.mayFinish === false)
      return this.log.warn(
        `finish() is ignored, since the workflow leaves that to other AIMs. To allow it, use --finished-by.`,
      );
    this.wantsFinish = true;
    if (this.isClosed || this.ports.traffic.isHolding) return;
    this.host.scheduler.halt();
    this.host.controller.call('finish', null).catch(() => undefined);
  }

  private async begin(source: number, earlier?: TimerProgress): Promise<void> {
    if (this.phase !== 'setup') return;
    this.phase = 'running';
    this.timers.start(earlier);
    this.loop.start();
    await this.runHook('start', source);
  }

  private async runHook(name: 'start' | 'stop' | 'pause' | 'resume', source?: number): Promise<void> {
    const run = async (): Promise<void> => {
      try {
        await this.hooks[name]?.();
        this.checkpointer.count();
      } catch (error) {
        this.fail(error);
      }
    };
    await this.loop.betweenEvents(run, source).catch(() => undefined);
  }

  private fail(error: unknown): void {
    if (this.isClosed) return;
    this.close();
    this.host.onFailure(this, error);
  }

  private async restore(snapshot: Uint8Array | undefined): Promise<void> {
    if (snapshot) await this.hooks.restore?.(deserialize(snapshot));
  }

  private async snapshot(purpose: SnapshotPurpose): Promise<Uint8Array | undefined> {
    try {
      return this.hooks.snapshot && serialize(await this.hooks.snapshot(purpose));
    } catch (error) {
      throw new Error(`its snapshot failed: ${messageOf(error)}`, { cause: error });
    }
  }

  private async state(withSnapshot: boolean): Promise<AimState> {
    const snapshot = withSnapshot ? await this.snapshot('handover') : undefined;
    return {
      snapshot,
      timeMs: this.host.scheduler.nowMs(),
      timers: this.timers.done,
      lastSent: this.ports.lastPayloads(),
    };
  }

  private withState(take: (state: AimState) => void): void {
    const taking = this.loop.betweenEvents(async () => take(await this.state(true)));
    taking.catch(
      (error: unknown) => this.isClosed || this.log.warn(`its shadow cannot follow it: ${messageOf(error)}`),
    );
  }

  /** Producers keep what we have handled since the last checkpoint, so a restart can replay it. */
  private async saveCheckpoint(): Promise<void> {
    try {
      const checkpoint = await this.loop.betweenEvents(async () => {
        if (this.ports.traffic.isHolding) return undefined;
        const snapshot = await this.snapshot('checkpoint');
        return { ...this.ports.checkpoint(), timersFired: this.dispatcher.timersFired, snapshot };
      });
      if (!checkpoint) return;
      this.checkpointer.snapshotBytes = checkpoint.snapshot?.length ?? 0;
      await this.host.checkpoints.save({ aim: this.name, swaps: this.plan.swaps, checkpoint });
      if (!this.isClosed) this.ports.commit(checkpoint);
    } catch (error) {
      this.fail(error);
    }
  }
}
