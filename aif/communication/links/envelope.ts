import { alignUp, ByteReader, ByteWriter, DecodeError } from '../codec/bytes.js';

const ENVELOPE_VERSION = 1;
export const MAX_KEY_BYTES = 256;

/**
 * The event that an AIM was handling when it sent a message. After a restart, the AIM handles some events again,
 * and the cause tells their repeated outputs from new ones.
 */
export interface Cause {
  /** The id of an input link, or one of `CauseSource`. */
  source: number;
  /** That link's sequence number, or a count of timers. */
  sequence: number;
  /** Counts the messages sent on this port while handling that one event. */
  index: number;
}

/** The causes that are not input links. An output with the cause `none` is never taken for a repeat. */
export const CauseSource = { none: -1, start: -2, timer: -3 } as const;

/**
 * One link that carries the message. Each link has its own sequence numbers, so a reader that selects only some
 * keys can still detect every gap.
 */
export interface Addressee {
  link: number;
  sequence: number;
}

/** The header of every message on a link. docs/protocols.md gives its binary layout. */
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

/** The byte offset of each field in the fixed part of an envelope. The addressees and the key follow that part. */
const OFFSET = {
  version: 0,
  sender: 2,
  incarnation: 4,
  sequence: 8,
  timeMs: 16,
  step: 24,
  causeSequence: 32,
  causeSource: 40,
  causeIndex: 44,
  addresseeCount: 48,
  keyBytes: 50,
} as const;
const FIXED_BYTES = 52;
/** An addressee is a uint32 link id and a float64 sequence number. */
const ADDRESSEE_BYTES = 12;

function sizeOfKey(key: string): number {
  return key === '' ? 0 : Buffer.byteLength(key);
}

/** With padding, so that the payload after it starts on an 8-byte boundary. */
export function sizeOfEnvelope(addresseeCount: number, key: string): number {
  return alignUp(FIXED_BYTES + addresseeCount * ADDRESSEE_BYTES + sizeOfKey(key), 8);
}

/** Fills in the envelope, for which room was claimed at the start of the writer's current message. */
export function writeEnvelope({ view, buffer, start }: ByteWriter, envelope: Envelope): void {
  const { addressees, cause, key } = envelope;
  const keyBytes = sizeOfKey(key);
  view.setUint16(start + OFFSET.version, ENVELOPE_VERSION, true);
  view.setUint16(start + OFFSET.sender, envelope.sender, true);
  view.setUint32(start + OFFSET.incarnation, envelope.incarnation, true);
  view.setFloat64(start + OFFSET.sequence, envelope.sequence, true);
  view.setFloat64(start + OFFSET.timeMs, envelope.timeMs, true);
  view.setFloat64(start + OFFSET.step, envelope.step, true);
  view.setFloat64(start + OFFSET.causeSequence, cause.sequence, true);
  view.setInt32(start + OFFSET.causeSource, cause.source, true);
  view.setUint32(start + OFFSET.causeIndex, cause.index, true);
  view.setUint16(start + OFFSET.addresseeCount, addressees.length, true);
  view.setUint16(start + OFFSET.keyBytes, keyBytes, true);
  for (let index = 0; index < addressees.length; index++) {
    const at = start + FIXED_BYTES + index * ADDRESSEE_BYTES;
    view.setUint32(at, addressees[index]!.link, true);
    view.setFloat64(at + 4, addressees[index]!.sequence, true);
  }
  const keyAt = start + FIXED_BYTES + addressees.length * ADDRESSEE_BYTES;
  if (keyBytes > 0) buffer.write(key, keyAt);
  for (let at = keyAt + keyBytes; at % 8 !== 0; at++) buffer[at] = 0;
}

/** One buffer holding the envelope and then the payload. */
export function encodeEnvelope(envelope: Envelope, payload: Uint8Array): Uint8Array {
  const writer = new ByteWriter();
  const payloadAt = sizeOfEnvelope(envelope.addressees.length, envelope.key);
  writer.claim(payloadAt + payload.length);
  writeEnvelope(writer, envelope);
  writer.buffer.set(payload, payloadAt);
  return writer.keep();
}

export interface Opened {
  envelope: Envelope;
  payload: Uint8Array;
}

export function decodeEnvelope(bytes: Uint8Array): Opened {
  const reader = new ByteReader(bytes);
  const { view } = reader;
  const start = reader.claim(FIXED_BYTES);
  const version = view.getUint16(start + OFFSET.version, true);
  if (version !== ENVELOPE_VERSION) {
    throw new DecodeError(
      `has an envelope of version ${version}, and this release reads ${ENVELOPE_VERSION}`,
    );
  }
  const addressees = new Array<Addressee>(view.getUint16(start + OFFSET.addresseeCount, true));
  for (let index = 0; index < addressees.length; index++) {
    const at = reader.claim(ADDRESSEE_BYTES);
    addressees[index] = { link: view.getUint32(at, true), sequence: view.getFloat64(at + 4, true) };
  }
  const key = reader.text(view.getUint16(start + OFFSET.keyBytes, true));
  reader.align(8);
  const envelope: Envelope = {
    sender: view.getUint16(start + OFFSET.sender, true),
    incarnation: view.getUint32(start + OFFSET.incarnation, true),
    sequence: view.getFloat64(start + OFFSET.sequence, true),
    timeMs: view.getFloat64(start + OFFSET.timeMs, true),
    step: view.getFloat64(start + OFFSET.step, true),
    key,
    cause: {
      sequence: view.getFloat64(start + OFFSET.causeSequence, true),
      source: view.getInt32(start + OFFSET.causeSource, true),
      index: view.getUint32(start + OFFSET.causeIndex, true),
    },
    addressees,
  };
  return { envelope, payload: new Uint8Array(reader.memory, reader.claim(0), reader.remaining) };
}

let lastShared: { bytes: Uint8Array; opened: Opened } | undefined;

/** A bus gives shared bytes to its listeners one after another, and this gives them all the same payload. */
export function decodeSharedEnvelope(bytes: Uint8Array): Opened {
  if (lastShared?.bytes !== bytes) lastShared = { bytes, opened: decodeEnvelope(bytes) };
  return lastShared.opened;
}

/** What a handler learns about a message, besides its content. */
export interface MessageInfo {
  /** The name of the AIM that sent it, such as `Twin/PE-AI` or `Peer[2]`. */
  sender: string;
  /** Counts the messages of the sending port, from 1. */
  sequence: number;
  /** The run's clock when the message was sent, in milliseconds. */
  timeMs: number;
  /** The message's key, such as `match-7/player-2`. It is empty unless the port is keyed. */
  key: string;
}
