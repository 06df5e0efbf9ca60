import { performance } from 'node:perf_hooks';
import type { Logger } from 'pino';
import { CauseSource } from '../../communication/links/envelope.js';
import type { InputPort } from '../../communication/links/input-port.js';
import type { Delivery } from '../../communication/links/link-receiver.js';
import { messageOf } from '../../platform/errors.js';
import type { AimClock } from './aim-clock.js';
import type { Handlers } from './aim-context.js';
import type { AimMeter } from './aim-meter.js';
import type { AimPorts } from './aim-ports.js';
import type { Checkpointer } from './checkpointer.js';
import type { AimEvent } from './event-loop.js';
import type { Taps } from './tap.js';

/** The parts of a running AIM that its events touch. */
export interface DispatchedAim {
  ports: AimPorts;
  timers: AimClock;
  handlers: Handlers;
  meter: AimMeter;
  checkpointer: Checkpointer;
  taps: Taps;
  log: Logger;
}

/** Turns an AIM's due timers and queued messages into events, and accounts for each. */
export class Dispatcher {
  /** Whether handlers get undecoded payloads instead of messages. */
  takesBytes = false;
  hasSnapshot = false;

  constructor(
    private readonly aim: DispatchedAim,
    /** Counts the timers that a restart can replay. */
    public timersFired: number,
  ) {}

  /**
   * The next event: timers first, then messages in order of arrival. There is none while an output is blocked, or
   * while traffic is held for a swap.
   */
  next(): AimEvent | undefined {
    while (!this.aim.ports.isBlocked && !this.aim.ports.traffic.isHolding) {
      const timer = this.aim.timers.takeDue();
      if (timer) return this.timerEvent(timer);
      const port = this.aim.ports.nextInput();
      if (!port) break;
      const event = this.messageEvent(port, port.take()!);
      if (event) return event;
    }
    return undefined;
  }

  private timerEvent(run: AimEvent['run']): AimEvent {
    // After a restart, timers repeat the same outputs only if the AIM has no input links and its state is restored.
    const isReplayable =
      this.hasSnapshot && this.aim.ports.inputs.every((port) => port.receivers.length === 0);
    const source = isReplayable ? CauseSource.timer : CauseSource.none;
    const sequence = isReplayable ? ++this.timersFired : 0;
    const event: AimEvent = { source, sequence, run, done: () => void this.endEvent(event, 0) };
    this.aim.meter.begin(performance.now());
    return event;
  }

  /** Undefined if the message is dropped: it is stale, it cannot be decoded, or nothing handles it. */
  private messageEvent(port: InputPort, delivery: Delivery): AimEvent | undefined {
    const { envelope, payload, receiver, sequence, isShared } = delivery;
    const { name, maxAgeMs = Infinity } = port.spec;
    const handler = this.aim.handlers.get(name);
    const ageMs = Math.max(0, this.aim.timers.clock.nowMs() - envelope.timeMs);
    const sender = receiver.link.from.aim;
    const retainedBytes = receiver.link.isLossless ? payload.length : 0;
    let message: unknown;
    try {
      if (handler && ageMs <= maxAgeMs)
        message = this.takesBytes ? payload : handler.decoder.decode(payload, isShared);
    } catch (error) {
      this.aim.log.warn(`input ${name}: dropped a message of ${sender} that ${messageOf(error)}`);
    }
    if (message === undefined) {
      port.drop(delivery);
      this.aim.checkpointer.count(retainedBytes);
      return undefined;
    }
    const info = { sender, sequence: envelope.sequence, timeMs: envelope.timeMs, key: envelope.key };
    if (this.aim.taps.isOn) this.aim.taps.add({ kind: 'input', port: name, info, payload });
    const event: AimEvent = {
      source: receiver.link.id,
      sequence,
      run: () => handler!.handle(message, this.takesBytes ? { ...envelope, ...info } : info),
      done: () => {
        receiver.release(delivery);
        this.aim.meter.countHandled(name, ageMs + this.endEvent(event, retainedBytes));
      },
    };
    this.aim.meter.begin(performance.now());
    return event;
  }

  /** Returns how long the event took. */
  private endEvent({ hasParked = false }: AimEvent, retainedBytes: number): number {
    const tookMs = this.aim.meter.end(performance.now(), hasParked);
    this.aim.checkpointer.count(retainedBytes);
    if (this.aim.taps.isOn) {
      const { doneUpToMs } = this.aim.timers;
      this.aim.taps.add({ kind: 'done', tookMs, timeMs: this.aim.timers.clock.nowMs(), doneUpToMs });
    }
    return tookMs;
  }
}
