import type { SlabAllocator } from '../bus/slab-allocator.js';
import { alignUp, ByteReader, DecodeError, viewsOfBackingMemory } from '../codec/bytes.js';

export const ENVELOPE_VERSION = 1;
export const MAX_KEY_BYTES = 256;

/** What an AIM was handling when it sent a message. After a restart, it tells a replayed output from a new one. */
export interface Cause {
  /** The id of an input link, or one of `CauseSource`. */
  source: number;
  /** That link's sequence number, or a count of timers. */
  sequence: number;
  /** Counts the messages sent on this port while handling that one event. */
  index: number;
}

export const CauseSource = { none: -1, start: -2, timer: -3 } as const;

/** A reader of the message. Each link counts on its own, so a reader of only some keys still sees every gap. */
export interface Addressee {
  link: number;
  sequence: number;
}

export interface Envelope {
  /** The sending AIM's index in the run's graph. */
  sender: number;
  /** How many times the sender has been restarted. */
  incarnation: number;
  /** Counts the messages of the sending port, from 1. */
  sequence: number;
  /** The run's clock when the message was sent. */
  timeMs: number;
  /** How many times a stepped clock has advanced; 0 in real time. */
  step: number;
  key: string;
  cause: Cause;
  addressees: Addressee[];
}

const FIXED_BYTES = 52;
const ADDRESSEE_BYTES = 12;

/** One buffer holding the envelope and then the payload, which starts on an 8-byte boundary. */
export function encodeEnvelope(envelope: Envelope, payload: Uint8Array, slabs?: SlabAllocator): Uint8Array {
  const { addressees, cause, key } = envelope;
  const keyBytes = key === '' ? 0 : Buffer.byteLength(key);
  const keyAt = FIXED_BYTES + addressees.length * ADDRESSEE_BYTES;
  const payloadAt = alignUp(keyAt + keyBytes, 8);
  const size = payloadAt + payload.length;
  const bytes = slabs ? slabs.allocate(size) : Buffer.allocUnsafe(size);
  const { view } = viewsOfBackingMemory(bytes);
  const start = bytes.byteOffset;
  view.setUint16(start, ENVELOPE_VERSION, true);
  view.setUint16(start + 2, envelope.sender, true);
  view.setUint32(start + 4, envelope.incarnation, true);
  view.setFloat64(start + 8, envelope.sequence, true);
  view.setFloat64(start + 16, envelope.timeMs, true);
  view.setFloat64(start + 24, envelope.step, true);
  view.setFloat64(start + 32, cause.sequence, true);
  view.setInt32(start + 40, cause.source, true);
  view.setUint32(start + 44, cause.index, true);
  view.setUint16(start + 48, addressees.length, true);
  view.setUint16(start + 50, keyBytes, true);
  for (let each = 0, at = start + FIXED_BYTES; each < addressees.length; each++, at += ADDRESSEE_BYTES) {
    view.setUint32(at, addressees[each]!.link, true);
    view.setFloat64(at + 4, addressees[each]!.sequence, true);
  }
  for (let at = keyAt + keyBytes; at < payloadAt; at++) bytes[at] = 0;
  if (keyBytes > 0) bytes.write(key, keyAt);
  bytes.set(payload, payloadAt);
  return bytes;
}

export function decodeEnvelope(bytes: Uint8Array): { envelope: Envelope; payload: Uint8Array } {
  const reader = new ByteReader(bytes);
  const { view } = reader;
  const start = reader.claim(FIXED_BYTES);
  const version = view.getUint16(start, true);
  if (version !== ENVELOPE_VERSION) {
    throw new DecodeError(
      `has an envelope of version ${version}, and this release reads ${ENVELOPE_VERSION}`,
    );
  }
  const addressees = new Array<Addressee>(view.getUint16(start + 48, true));
  for (let each = 0; each < addressees.length; each++) {
    const at = reader.claim(ADDRESSEE_BYTES);
    addressees[each] = { link: view.getUint32(at, true), sequence: view.getFloat64(at + 4, true) };
  }
  const key = reader.text(view.getUint16(start + 50, true));
  reader.align(8);
  const envelope: Envelope = {
    sender: view.getUint16(start + 2, true),
    incarnation: view.getUint32(start + 4, true),
    sequence: view.getFloat64(start + 8, true),
    timeMs: view.getFloat64(start + 16, true),
    step: view.getFloat64(start + 24, true),
    key,
    cause: {
      sequence: view.getFloat64(start + 32, true),
      source: view.getInt32(start + 40, true),
      index: view.getUint32(start + 44, true),
    },
    addressees,
  };
  return { envelope, payload: new Uint8Array(reader.memory, reader.claim(0), reader.remaining) };
}

/** What a handler is told of a message's envelope. */
export interface MessageInfo {
  /** The name of the AIM that sent it, such as `Twin/PE-AI` or `Peer[2]`. */
  sender: string;
  /** Counts the messages of the sending port, from 1. */
  sequence: number;
  /** The run's clock when it was sent. */
  timeMs: number;
  /** Empty unless the port is keyed. */
  key: string;
}
