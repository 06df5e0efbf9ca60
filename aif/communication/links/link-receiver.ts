import { type Cause, CauseSource, type Envelope } from './envelope.js';
import { type Ack, encodeControlFrame, type Link, type LinkProbe } from './link.js';

export interface Delivery {
  receiver: LinkReceiver;
  /** The link's sequence number. */
  sequence: number;
  envelope: Envelope;
  payload: Uint8Array;
}

export interface ReceiverCheckpoint {
  consumed: number;
  causes: Cause[];
}

/** All of a receiver's state. With it a successor goes on as the same reader, and the producer notices nothing. */
export interface ReceiverHandover {
  isOpen: boolean;
  confirmedSelection: number;
  received: number;
  handled: number;
  committed: number;
  acknowledged: number;
  waiting: number;
  producerIncarnation: number;
  receivedCauses: Map<number, Cause>;
  handledCauses: Map<number, Cause>;
  lastPayload: Uint8Array | undefined;
}

/** What a receiver needs from the input port that it feeds. */
export interface ReceiverPort {
  readonly incarnation: number;
  /** Whether the AIM takes checkpoints. If not, a message is committed as soon as it is handled. */
  readonly isDurable: boolean;
  readonly selection: { version: number; prefixes: string[] };
  countDropped(count: number): void;
}

function noteCause(causes: Map<number, Cause>, cause: Cause): void {
  if (cause.source !== CauseSource.none) causes.set(cause.source, cause);
}

/** 0 if the message is not for this link. */
function sequenceOn({ id }: Link, { addressees }: Envelope): number {
  for (const { link, sequence } of addressees) if (link === id) return sequence;
  return 0;
}

/** The reader's end of one link: order, gaps, repeats and batched credit. It does no I/O. */
export class LinkReceiver {
  isOpen = true;
  /** The newest selection that the producer is known to follow. */
  confirmedSelection = -1;

  private received: number;
  private handled: number;
  private committed: number;
  private acknowledged: number;
  /** Accepted, and neither handled nor dropped yet. */
  private waiting = 0;
  private producerIncarnation = -1;
  private resendAskedAt = -1;
  private readonly receivedCauses: Map<number, Cause>;
  private readonly handledCauses: Map<number, Cause>;
  private lastPayload: Uint8Array | undefined;

  constructor(
    readonly link: Link,
    private readonly port: ReceiverPort,
    private readonly sendAck: (bytes: Uint8Array) => void,
    checkpoint?: ReceiverCheckpoint,
  ) {
    this.received = this.handled = this.committed = this.acknowledged = checkpoint?.consumed ?? 0;
    this.handledCauses = new Map(checkpoint?.causes.map((cause) => [cause.source, cause]));
    this.receivedCauses = new Map(this.handledCauses);
  }

  get consumed(): number {
    return this.waiting === 0 ? this.received : this.handled;
  }

  /** The message, if it is for this link and the next in order. Each one must later be passed to `release`. */
  accept(envelope: Envelope, payload: Uint8Array, isResent: boolean): Delivery | undefined {
    const sequence = sequenceOn(this.link, envelope);
    if (!Number.isSafeInteger(sequence) || sequence <= this.received) return undefined;
    // Once a new incarnation has learned our position, stragglers from the old one would be numbered twice.
    if (!isResent && envelope.incarnation < this.producerIncarnation) return undefined;
    if (sequence > this.received + 1 && this.link.isLossless) {
      if (this.resendAskedAt !== this.received) this.acknowledge({ wantsResend: true });
      this.resendAskedAt = this.received;
      return undefined;
    }
    this.skipTo(sequence - 1);
    this.received = sequence;
    this.waiting++;
    this.lastPayload = payload;
    noteCause(this.receivedCauses, envelope.cause);
    return { receiver: this, sequence, envelope, payload };
  }

  /** The message was handled or dropped. Credit goes back once half the window is free. */
  release({ sequence, envelope }: Delivery): void {
    this.waiting--;
    this.handled = Math.max(this.handled, sequence);
    noteCause(this.handledCauses, envelope.cause);
    if (this.link.isLossless && this.consumed - this.acknowledged >= this.link.window / 2) this.acknowledge();
  }

  answer(probe: LinkProbe): void {
    if (probe.producerIncarnation < this.producerIncarnation) return;
    this.producerIncarnation = probe.producerIncarnation;
    // A probe meant for our earlier incarnation says nothing about what we have been sent.
    if (probe.readerIncarnation === this.port.incarnation) {
      this.confirmedSelection = probe.selectionVersion;
      this.skipTo(this.link.isLossless ? probe.lostUpTo : probe.transmitted);
    }
    this.acknowledge({
      wantsResend: this.received < probe.transmitted,
      ...(probe.isConnecting && {
        resume: { causes: [...this.receivedCauses.values()], lastPayload: this.lastPayload },
      }),
    });
  }

  acknowledge(extra: Partial<Pick<Ack, 'wantsResend' | 'resume'>> = {}): void {
    const { selection, incarnation, isDurable } = this.port;
    this.acknowledged = this.consumed;
    this.sendAck(
      encodeControlFrame({
        readerIncarnation: incarnation,
        producerIncarnation: this.producerIncarnation,
        received: this.received,
        consumed: this.consumed,
        committed: isDurable ? this.committed : this.consumed,
        wantsResend: false,
        selection: { ...selection, wantsProbe: this.confirmedSelection < selection.version },
        ...extra,
      }),
    );
  }

  checkpoint(): ReceiverCheckpoint {
    return { consumed: this.consumed, causes: [...this.handledCauses.values()] };
  }

  /** The controller holds this checkpoint now. */
  commit({ consumed }: ReceiverCheckpoint): void {
    if (consumed <= this.committed) return;
    this.committed = consumed;
    if (this.link.isLossless) this.acknowledge();
  }

  handOver(): ReceiverHandover {
    const { isOpen, confirmedSelection, received, handled, committed, acknowledged, waiting } = this;
    const { producerIncarnation, receivedCauses, handledCauses, lastPayload } = this;
    const positions = { received, handled, committed, acknowledged, waiting };
    return {
      ...positions,
      isOpen,
      confirmedSelection,
      producerIncarnation,
      receivedCauses,
      handledCauses,
      lastPayload,
    };
  }

  takeOver(state: ReceiverHandover): void {
    Object.assign(this, state);
  }

  private skipTo(sequence: number): void {
    if (sequence <= this.received) return;
    this.port.countDropped(sequence - this.received);
    this.received = sequence;
  }
}
