import { deserialize, serialize } from 'node:v8';
import type { Logger } from 'pino';
import { type Codec, compileCodec } from '../communication/codec.js';
import { CauseSource } from '../communication/envelope.js';
import { Fifo } from '../communication/fifo.js';
import type { InputPort } from '../communication/input-port.js';
import type { Delivery } from '../communication/link-receiver.js';
import type { Stamp } from '../communication/output-port.js';
import type { Peer } from '../communication/peer.js';
import type { Wiring } from '../communication/wiring.js';
import { messageOf } from '../errors.js';
import type { Aim, AimDefinition, Handler, Hooks } from '../sdk/aim.js';
import { createClock } from './aim-clock.js';
import { AimPorts } from './aim-ports.js';
import type { AimPlan, ControllerApi, WorkerPlan } from './protocol.js';
import type { Scheduler } from './scheduler.js';
import { remoteAccess, remoteStorage } from './services.js';

/** What a runner needs from the worker that hosts it. */
export interface RunnerHost extends Pick<Wiring, 'subjects' | 'incarnation' | 'isLocal' | 'busOf'> {
  plan: WorkerPlan;
  scheduler: Scheduler;
  controller: Peer<ControllerApi>;
  log: Logger;
  /** The runner has done all that it can for now. */
  onSettled(): void;
  onFailure(aim: string, error: unknown): void;
}

/** An AIM of the controller's own, which may take its inputs undecoded. */
export interface HostedDefinition extends AimDefinition {
  takesBytes?: boolean;
}

interface Task {
  source: number;
  run(): void | Promise<void>;
}

/** A checkpoint is taken after this much input, and otherwise every so many calls of `maintain`. */
const CHECKPOINT_AFTER = { messages: 512, bytes: 4 * 1024 * 1024, maintenances: 10 };

/** Runs one AIM: one event at a time, timers first, then messages in order of arrival. */
export class AimRunner {
  readonly name: string;
  readonly ports: AimPorts;

  private readonly log: Logger;
  private readonly tasks = new Fifo<Task>();
  private readonly handlers = new Map<InputPort, { handle: Handler<unknown>; codec: Codec }>();
  private readonly life = new AbortController();
  private hooks: Hooks = {};
  private takesBytes = false;
  private phase: 'setup' | 'running' | 'closed' = 'setup';
  private isWoken = false;
  /** The event being handled, if any. */
  private event: Stamp['event'] | undefined;
  private arrivals = 0;
  private timersFired: number;
  private unsaved = { events: 0, bytes: 0, maintenances: 0 };
  private isSaving = false;

  constructor(
    private readonly plan: AimPlan,
    private readonly host: RunnerHost,
  ) {
    this.name = plan.node.name;
    this.log = host.log.child({ aim: this.name });
    this.timersFired = plan.checkpoint?.timersFired ?? 0;
    const wiring: Wiring = {
      ...host,
      aim: this.name,
      index: plan.index,
      isDurable: host.plan.isDurable,
      wake: () => this.wake(),
      warn: (message) => this.log.warn(message),
    };
    this.ports = new AimPorts(plan, host.plan.links, wiring, (envelope) => {
      if (this.phase === 'running') host.scheduler.advance(envelope);
      return this.arrivals++;
    });
  }

  get isIdle(): boolean {
    if (this.phase !== 'running') return this.phase === 'closed';
    return (
      !this.event &&
      this.tasks.length === 0 &&
      !this.ports.isBlocked &&
      this.ports.inputs.every((p) => p.isIdle)
    );
  }

  get isConnected(): boolean {
    return this.phase === 'closed' || this.ports.isConnected;
  }

  async load(definition: HostedDefinition): Promise<void> {
    this.takesBytes = definition.takesBytes ?? false;
    this.hooks = (await definition.setup(this.createContext())) ?? {};
    const snapshot = this.plan.checkpoint?.snapshot;
    if (snapshot) await this.hooks.restore?.(deserialize(snapshot));
    for (const port of this.ports.inputs) {
      if (port.receivers.length === 0 || this.handlers.has(port)) continue;
      this.log.warn(`input ${port.spec.name} has no handler, so its messages will be dropped`);
    }
    if (this.phase === 'setup') this.ports.each((port) => port.open());
  }

  start(): void {
    if (this.phase !== 'setup') return;
    this.phase = 'running';
    // With no checkpoint, `start` is a replay of the first one. After a checkpoint, what it sends is new.
    this.enqueue(this.plan.checkpoint ? CauseSource.none : CauseSource.start, () => this.hooks.start?.());
  }

  /** Resolves when the `stop` hook has had its turn. */
  stop(): Promise<void> {
    if (this.phase !== 'running') return Promise.resolve();
    return new Promise((resolve) => {
      this.enqueue(CauseSource.none, async () => {
        try {
          await this.hooks.stop?.();
        } finally {
          resolve();
        }
      });
    });
  }

  maintain(): void {
    if (this.phase === 'closed') return;
    this.ports.each((port) => port.maintain());
    if (++this.unsaved.maintenances >= CHECKPOINT_AFTER.maintenances) this.checkpoint();
  }

  forget(aim: string): void {
    this.ports.each((port) => port.forget(aim));
    this.wake();
  }

  close(): void {
    this.phase = 'closed';
    this.ports.each((port) => port.close());
    this.life.abort();
  }

  private createContext(): Aim {
    const { node, resources } = this.plan;
    const { scheduler, controller } = this.host;
    return {
      name: node.name,
      replica: node.replica,
      params: node.params,
      log: this.log,
      clock: createClock(scheduler, (task) => this.enqueue(this.timerSource(), task)),
      storage: remoteStorage(controller, node.name),
      access: remoteAccess(controller, resources),
      signal: this.life.signal,
      fail: (error) => this.fail(error),
      on: (name, handle) => {
        const port = this.ports.input(name);
        if (this.handlers.has(port)) throw new Error(`input ${name} has a handler already`);
        this.handlers.set(port, { handle, codec: compileCodec(port.spec.type) });
      },
      send: (port, message, key) => this.send(port, message, key),
      writable: (port) => this.ports.output(port).writable(),
      select: (port, prefixes) => this.ports.input(port).select(prefixes),
      lastSent: (port) => this.ports.output(port).lastSent(),
      finish() {
        scheduler.halt();
        controller.call('finish', null).catch(() => undefined);
      },
    };
  }

  /** Timers replay the same way only where nothing else drives the AIM and its state is restored. */
  private timerSource(): number {
    const isReplayable =
      this.hooks.snapshot && this.ports.inputs.every((port) => port.receivers.length === 0);
    return isReplayable ? CauseSource.timer : CauseSource.none;
  }

  private send(port: string, message: unknown, key: string | undefined): void {
    if (this.phase === 'closed') return;
    if (this.phase === 'setup') {
      throw new Error(
        `cannot send on ${port} before every AIM is ready. Return { start() { ... } } and send there.`,
      );
    }
    const { scheduler } = this.host;
    const event = this.event ?? { source: CauseSource.none, sequence: 0 };
    this.ports.output(port).send(message, key, { timeMs: scheduler.nowMs(), step: scheduler.step, event });
    if (this.event) return;
    this.unsaved.events++;
    this.wake();
  }

  private enqueue(source: number, run: Task['run']): void {
    this.tasks.push({ source, run });
    this.wake();
  }

  private wake(): void {
    if (this.isWoken) return;
    this.isWoken = true;
    queueMicrotask(() => {
      this.isWoken = false;
      while (this.phase === 'running' && !this.event && !this.ports.isBlocked && this.runNext());
      this.host.onSettled();
    });
  }

  private runNext(): boolean {
    const task = this.tasks.shift();
    if (task) {
      const sequence = task.source === CauseSource.timer ? ++this.timersFired : 0;
      this.run({ source: task.source, sequence }, () => task.run());
      return true;
    }
    const port = this.ports.nextInput();
    if (port) this.deliver(port, port.take()!);
    return port !== undefined;
  }

  private deliver(port: InputPort, delivery: Delivery): void {
    const { envelope, payload, receiver, sequence } = delivery;
    const handler = this.handlers.get(port);
    const { maxAgeMs } = port.spec;
    const isStale = maxAgeMs !== undefined && this.host.scheduler.nowMs() - envelope.timeMs > maxAgeMs;
    let message: unknown;
    try {
      if (handler && !isStale) message = this.takesBytes ? payload : handler.codec.decode(payload);
    } catch (error) {
      this.log.warn(
        `input ${port.spec.name}: dropped a message of ${receiver.link.from.aim} that ${messageOf(error)}`,
      );
    }
    this.unsaved.bytes += payload.length;
    if (message === undefined) {
      this.unsaved.events++;
      return port.drop(delivery);
    }
    const { key, timeMs } = envelope;
    const info = { sender: receiver.link.from.aim, sequence: envelope.sequence, timeMs, key };
    this.run({ source: receiver.link.id, sequence }, () => handler!.handle(message, info), delivery);
  }

  private run(event: Stamp['event'], action: Task['run'], delivery?: Delivery): void {
    this.event = event;
    try {
      const result = action();
      if (typeof result?.then !== 'function') return this.complete(delivery);
      result.then(
        () => {
          this.complete(delivery);
          this.wake();
        },
        (error: unknown) => this.fail(error),
      );
    } catch (error) {
      this.fail(error);
    }
  }

  private complete(delivery: Delivery | undefined): void {
    if (this.phase === 'closed') return;
    this.event = undefined;
    delivery?.receiver.release(delivery);
    const { unsaved } = this;
    if (++unsaved.events >= CHECKPOINT_AFTER.messages || unsaved.bytes >= CHECKPOINT_AFTER.bytes)
      this.checkpoint();
  }

  private fail(error: unknown): void {
    if (this.phase === 'closed') return;
    this.close();
    this.host.onFailure(this.name, error);
  }

  /** Producers keep what we have handled since the last checkpoint, so a restart can replay it. */
  private checkpoint(): void {
    if (!this.host.plan.isDurable || this.event || this.isSaving || this.unsaved.events === 0) return;
    try {
      const snapshot = this.hooks.snapshot && serialize(this.hooks.snapshot());
      const checkpoint = { ...this.ports.checkpoint(), timersFired: this.timersFired, snapshot };
      this.unsaved = { events: 0, bytes: 0, maintenances: 0 };
      this.isSaving = true;
      this.host.controller.call('checkpoint', { aim: this.name, checkpoint }).then(
        () => {
          this.isSaving = false;
          if (this.phase !== 'closed') this.ports.commit(checkpoint);
        },
        (error: unknown) => this.fail(error),
      );
    } catch (error) {
      this.fail(new Error(`its snapshot failed: ${messageOf(error)}`, { cause: error }));
    }
  }
}
