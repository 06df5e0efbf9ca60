import { messageOf } from '../../platform/errors.js';
import type { Subscription } from '../bus/bus.js';
import { checkKey, keyedSubject } from '../bus/subjects.js';
import { Fifo } from '../fifo.js';
import { decodeEnvelope, type Envelope } from './envelope.js';
import {
  type Delivery,
  LinkReceiver,
  type ReceiverCheckpoint,
  type ReceiverHandover,
  type ReceiverPort,
} from './link-receiver.js';
import { decodeProbe, isControlFrame, type Link, type Overflow } from './link.js';
import type { PortSpec } from './output-port.js';
import type { PortContext } from './port-context.js';

export interface InputPortSpec extends PortSpec {
  depth: number;
  overflow: Overflow;
  /** A message older than this when its turn comes is dropped. */
  maxAgeMs?: number;
}

export interface InputCheckpoint {
  prefixes?: string[];
  links: Record<number, ReceiverCheckpoint>;
}

export interface InputHandover {
  selection: InputPort['selection'];
  dropped: number;
  slack: number;
  receivers: ReceiverHandover[];
  /** `receiver` is a place in `receivers`. */
  queue: (Omit<Delivery, 'receiver'> & { receiver: number; arrival: number })[];
}

/** Tells the AIM's runner of each message as it is queued, and gives it a place in the order of arrival. */
export type ArrivalCounter = (envelope: Envelope) => number;

/** An input: a bounded queue fed by one or more links. */
export class InputPort implements ReceiverPort {
  readonly receivers: LinkReceiver[];
  readonly incarnation: number;
  readonly isDurable: boolean;
  selection = { version: 0, prefixes: [''] };
  dropped = 0;

  private readonly queue = new Fifo<{ delivery: Delivery; arrival: number }>();
  private readonly subscriptions = new Map<string, Subscription>();
  private readonly selectionWaiters: (() => void)[] = [];
  private isOpen = false;
  /** Room beyond the depth, for what came while a swap held the AIM up. It shrinks as the queue is worked off. */
  private slack = 0;

  constructor(
    readonly spec: InputPortSpec,
    links: Link[],
    private readonly wiring: PortContext,
    private readonly countArrival: ArrivalCounter,
    private readonly restored: InputCheckpoint,
  ) {
    this.incarnation = wiring.incarnation;
    this.isDurable = wiring.isDurable;
    this.receivers = links.map((link) => {
      const subject = wiring.subjects.upstream(wiring.aim, link.id);
      const sendAck = (bytes: Uint8Array): void => wiring.busOf(link).publish(subject, bytes);
      return new LinkReceiver(link, this, sendAck, restored.links[link.id]);
    });
  }

  /** When the oldest queued message came, among all of the AIM's inputs. */
  get nextArrival(): number {
    return this.queue.peek()?.arrival ?? Infinity;
  }

  get queued(): number {
    return this.queue.length;
  }

  get isIdle(): boolean {
    return this.queue.length === 0 && this.selectionWaiters.length === 0;
  }

  open(): void {
    this.isOpen = true;
    if (this.restored.prefixes) this.selection = { version: 0, prefixes: this.restored.prefixes };
    this.updateSubscriptions(true);
  }

  /** The next message. Pass it to its receiver's `release` when it has been handled. */
  take(): Delivery | undefined {
    // Half a place for each message, so that what comes while the queue is worked off finds room too.
    if (this.slack > 0) this.slack = this.queue.length > 1 ? this.slack - 0.5 : 0;
    return this.queue.shift()?.delivery;
  }

  drop(delivery: Delivery): void {
    this.dropped++;
    delivery.receiver.release(delivery);
  }

  countDropped(count: number): void {
    this.dropped += count;
  }

  /** Resolves when every producer follows the new choice. */
  select(prefixes: readonly string[]): Promise<void> {
    if (!this.spec.isKeyed) throw new Error(`cannot select on ${this.spec.name}: it needs "IsKeyed": true`);
    for (const prefix of prefixes) if (prefix !== '') checkKey(prefix);
    this.selection = { version: this.selection.version + 1, prefixes: [...prefixes] };
    if (!this.isOpen) return Promise.resolve();
    // New subjects first and old ones last, so that nothing addressed to us goes unheard.
    this.updateSubscriptions(false);
    const confirmed = new Promise<void>((resolve) => this.selectionWaiters.push(resolve));
    this.maintain();
    return confirmed;
  }

  /** Call at a steady rate. Repeats what a producer has yet to confirm, which also announces a restarted reader. */
  maintain(): void {
    for (const receiver of this.unconfirmed()) receiver.acknowledge();
    this.settleSelection();
  }

  /** Stops waiting for a producer that is gone for good. */
  forget(aim: string): void {
    for (const receiver of this.receivers) if (receiver.link.from.aim === aim) receiver.isOpen = false;
    this.settleSelection();
  }

  checkpoint(): InputCheckpoint {
    const links = this.receivers.map((receiver) => [receiver.link.id, receiver.checkpoint()]);
    return {
      prefixes: this.selection.prefixes,
      links: Object.fromEntries(links) as InputCheckpoint['links'],
    };
  }

  commit({ links }: InputCheckpoint): void {
    for (const receiver of this.receivers) receiver.commit(links[receiver.link.id]!);
  }

  handOver(): InputHandover {
    const { selection, dropped, slack, receivers } = this;
    const queue = this.queue.toArray().map(({ delivery, arrival }) => ({
      ...delivery,
      receiver: receivers.indexOf(delivery.receiver),
      arrival,
    }));
    return { selection, dropped, slack, queue, receivers: receivers.map((receiver) => receiver.handOver()) };
  }

  takeOver({ selection, dropped, slack, receivers, queue }: InputHandover): void {
    [this.selection, this.dropped, this.slack] = [selection, dropped, slack];
    this.receivers.forEach((receiver, at) => receiver.takeOver(receivers[at]!));
    for (const { receiver, arrival, ...delivery } of queue)
      this.queue.push({ delivery: { ...delivery, receiver: this.receivers[receiver]! }, arrival });
    this.updateSubscriptions(true);
  }

  close(): void {
    this.isOpen = false;
    for (const subscription of this.subscriptions.values()) subscription.unsubscribe();
    this.subscriptions.clear();
  }

  private unconfirmed(): LinkReceiver[] {
    return this.receivers.filter((r) => r.isOpen && r.confirmedSelection < this.selection.version);
  }

  private settleSelection(): void {
    if (this.selectionWaiters.length === 0 || this.unconfirmed().length > 0) return;
    this.updateSubscriptions(true);
    for (const resolve of this.selectionWaiters.splice(0)) resolve();
    this.wiring.wake();
  }

  private updateSubscriptions(dropOld: boolean): void {
    const { subjects } = this.wiring;
    const wanted = new Set<string>();
    for (const receiver of this.receivers) {
      const { link } = receiver;
      const direct = subjects.downstream(link.from.aim, link.id);
      const port = subjects.port(link.from.aim, link.from.port);
      const keyed = this.selection.prefixes.map((prefix) => keyedSubject(port, prefix));
      const below = this.spec.isKeyed ? keyed.map((subject) => `${subject}.>`) : [];
      for (const subject of [direct, ...keyed, ...below]) {
        wanted.add(subject);
        if (this.subscriptions.has(subject)) continue;
        const receive = (bytes: Uint8Array): void => this.receive(receiver, bytes, subject === direct);
        this.subscriptions.set(subject, this.wiring.busOf(link).subscribe(subject, receive));
      }
    }
    for (const [subject, subscription] of dropOld ? this.subscriptions : []) {
      if (wanted.has(subject)) continue;
      subscription.unsubscribe();
      this.subscriptions.delete(subject);
    }
  }

  private receive(receiver: LinkReceiver, bytes: Uint8Array, isDirect: boolean): void {
    try {
      if (isDirect && isControlFrame(bytes)) {
        receiver.answer(decodeProbe(bytes));
        this.settleSelection();
      } else {
        const { envelope, payload } = decodeEnvelope(bytes);
        const delivery = receiver.accept(envelope, payload, isDirect);
        if (delivery) this.enqueue(delivery);
      }
    } catch (error) {
      this.dropped++;
      this.wiring.warn(`input ${this.spec.name}: dropped a message that ${messageOf(error)}`);
    }
    this.wiring.wake();
  }

  private enqueue(delivery: Delivery): void {
    const arrival = this.countArrival(delivery.envelope);
    // Credit keeps a Block queue within its depth.
    if (this.spec.overflow !== 'Block' && this.queue.length >= this.spec.depth + this.slack) {
      if (this.wiring.isHeld?.()) this.slack++;
      else if (this.spec.overflow === 'DropNewest') return this.drop(delivery);
      else while (this.queue.length >= this.spec.depth + this.slack) this.drop(this.queue.shift()!.delivery);
    }
    this.queue.push({ delivery, arrival });
  }
}
