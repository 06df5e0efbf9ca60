import { alignUp, ByteReader, DecodeError } from './bytes.js';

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
export function seal(envelope: Envelope, payload: Uint8Array): Uint8Array {
  const { addressees, cause, key } = envelope;
  const keyBytes = key === '' ? 0 : Buffer.byteLength(key);
  const keyAt = FIXED_BYTES + addressees.length * ADDRESSEE_BYTES;
  const payloadAt = alignUp(keyAt + keyBytes, 8);
  const bytes = Buffer.allocUnsafe(payloadAt + payload.length).fill(0, keyAt, payloadAt);
  bytes.writeUInt16LE(ENVELOPE_VERSION, 0);
  bytes.writeUInt16LE(envelope.sender, 2);
  bytes.writeUInt32LE(envelope.incarnation, 4);
  bytes.writeDoubleLE(envelope.sequence, 8);
  bytes.writeDoubleLE(envelope.timeMs, 16);
  bytes.writeDoubleLE(envelope.step, 24);
  bytes.writeDoubleLE(cause.sequence, 32);
  bytes.writeInt32LE(cause.source, 40);
  bytes.writeUInt32LE(cause.index, 44);
  bytes.writeUInt16LE(addressees.length, 48);
  bytes.writeUInt16LE(keyBytes, 50);
  let at = FIXED_BYTES;
  for (const { link, sequence } of addressees)
    at = bytes.writeDoubleLE(sequence, bytes.writeUInt32LE(link, at));
  if (keyBytes > 0) bytes.write(key, keyAt);
  bytes.set(payload, payloadAt);
  return bytes;
}

export function unseal(bytes: Uint8Array): { envelope: Envelope; payload: Uint8Array } {
  const reader = new ByteReader(bytes);
  const { view } = reader;
  reader.claim(FIXED_BYTES);
  const version = view.getUint16(0, true);
  if (version !== ENVELOPE_VERSION) {
    throw new DecodeError(
      `has an envelope of version ${version}, and this release reads ${ENVELOPE_VERSION}`,
    );
  }
  const addressees: Addressee[] = [];
  for (let left = view.getUint16(48, true); left > 0; left--) {
    const at = reader.claim(ADDRESSEE_BYTES);
    addressees.push({ link: view.getUint32(at, true), sequence: view.getFloat64(at + 4, true) });
  }
  const key = reader.text(view.getUint16(50, true));
  reader.align(8);
  const envelope: Envelope = {
    sender: view.getUint16(2, true),
    incarnation: view.getUint32(4, true),
    sequence: view.getFloat64(8, true),
    timeMs: view.getFloat64(16, true),
    step: view.getFloat64(24, true),
    key,
    cause: {
      sequence: view.getFloat64(32, true),
      source: view.getInt32(40, true),
      index: view.getUint32(44, true),
    },
    addressees,
  };
  return { envelope, payload: new Uint8Array(reader.memory, reader.base + reader.offset, reader.remaining) };
}
