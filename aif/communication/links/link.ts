import { Decoder, Encoder } from '@msgpack/msgpack';
import { alignedCopy } from '../codec/bytes.js';
import type { Cause } from './envelope.js';

export type Overflow = 'Block' | 'DropOldest' | 'DropNewest';

export interface Endpoint {
  aim: string;
  port: string;
}

/** One output port wired to one input port. */
export interface Link {
  id: number;
  from: Endpoint;
  to: Endpoint;
  /** A `Block` link loses nothing. Any other never holds its producer back. */
  isLossless: boolean;
  /** How many messages the producer may be ahead of the reader: this link's share of the input's depth. */
  window: number;
  /** Its reader may be away for long, so the producer's checkpoints hold all that has not been read. */
  isHeldByProducer?: boolean;
}

/** From a link's reader to its producer. Positions are the link's sequence numbers. */
export interface Ack {
  readerIncarnation: number;
  /** The newest incarnation of the producer that the reader has heard a probe from, or -1. */
  producerIncarnation: number;
  received: number;
  /** Handled or dropped. This is the producer's credit. */
  consumed: number;
  /** Covered by the reader's checkpoint, so the producer may forget it. */
  committed: number;
  /** Something after `received` went missing. */
  wantsResend: boolean;
  /** The key prefixes that the reader takes, and a count of their changes. */
  selection: { version: number; prefixes: string[]; wantsProbe: boolean };
  /** For a producer that is connecting: how far its earlier incarnation got. */
  resume?: { causes: Cause[]; lastPayload?: Uint8Array };
}

/** From a link's producer to its reader, which answers with an `Ack`. It uncovers losses at the tail. */
export interface LinkProbe {
  producerIncarnation: number;
  readerIncarnation: number;
  isConnecting: boolean;
  transmitted: number;
  /** The producer no longer has the messages up to here. */
  lostUpTo: number;
  selectionVersion: number;
}

// Each new one allocates its buffers, which took longer than the signal itself.
const encoder = new Encoder({ ignoreUndefined: true });
const decoder = new Decoder();

export function encodeControlFrame(signal: Ack | LinkProbe): Uint8Array {
  return alignedCopy(encoder.encodeSharedRef(signal));
}

/** A signal is a MessagePack map, whose first byte has its top bit set; an envelope's never does. */
export function isControlFrame(bytes: Uint8Array): boolean {
  return (bytes[0] ?? 0) >= 0x80;
}

export function decodeAck(bytes: Uint8Array): Ack {
  const ack = decoder.decode(bytes) as Ack;
  const positions = [ack.readerIncarnation, ack.received, ack.consumed, ack.committed, ack.selection.version];
  if (!positions.every(Number.isSafeInteger) || !ack.selection.prefixes.every((p) => typeof p === 'string')) {
    throw new Error('malformed acknowledgement');
  }
  return ack;
}

export function decodeProbe(bytes: Uint8Array): LinkProbe {
  const probe = decoder.decode(bytes) as LinkProbe;
  if (![probe.producerIncarnation, probe.transmitted, probe.lostUpTo].every(Number.isSafeInteger)) {
    throw new Error('malformed probe');
  }
  return probe;
}
