// What nodes tell each other. Any packet may be lost, so each says all that is still owed, and none is ever resent.
import { PacketError, Reader, Writer } from '../../server/packets/bytes.js';
import {
  bytes,
  flag,
  float32,
  list,
  optionalFields,
  record,
  text,
  uint32,
  uint8,
  type ValueOf,
  varint,
} from '../../server/packets/fields.js';

export const LOCKSTEP_VERSION = 1;

const checksum = record({ high: uint32, low: uint32 });
const columns = list(record({ name: text, values: list(float32) }));
const operations = record({
  methodName: text,
  sourceIDs: list(varint),
  destinationIDs: list(varint),
  params: columns,
});

const PARTS = {
  /** Hostless, to all: how many inputs of each player the sender has, and stretches of inputs that another lacks. */
  share: record({
    have: list(varint),
    isResuming: flag,
    runs: list(record({ player: uint8, life: varint, first: varint, inputs: list(bytes) })),
  }),
  /** To the host: the frames that have come, those that it may order, and the inputs up to that of `newest`. */
  ack: record({ term: varint, have: varint, grant: varint, newest: varint, inputs: list(bytes) }),
  /** From the host. Its term began at frame `start`, and `chain` stands for all frames up to the last one here. */
  order: record({
    term: varint,
    start: varint,
    members: list(uint8),
    confirmed: varint,
    oldest: varint,
    first: varint,
    frames: list(bytes),
    chain: uint32,
  }),
  /** To all, from a peer that has lost its host. */
  seeking: record({ term: varint, have: varint, canHost: flag }),
  /** For a snapshot: the latest, or that of the first frame whose checksum is not the one here. */
  ask: record({ id: varint, first: varint, checksums: list(uint32) }),
  snapshot: record({
    id: varint,
    frames: varint,
    chain: uint32,
    checksum,
    origins: list(varint),
    state: bytes,
  }),
  /** From the judge, to a peer that is outvoted: whom to be restored by. */
  charge: record({ restores: varint, witness: uint8 }),
  /** From a peer that has just been restored: what was wrong. */
  finding: record({ restores: varint, frames: varint, field: text, found: text, expected: text }),
  /** From the server in a mixed match: the key columns, and the key operations of the last moments. */
  ruling: record({
    frames: varint,
    columns,
    events: list(record({ tick: varint, operations: list(operations) })),
  }),
};

const PACKET = record({
  from: uint8,
  /** When the sender last started, on the run's clock. With `sequence`, it tells old packets from new ones. */
  life: varint,
  sequence: varint,
  /** `restores` counts the desyncs that the sender has been restored from. */
  vote: record({ frames: varint, chain: uint32, checksum, restores: varint }),
  parts: optionalFields(PARTS),
});

export type LockstepPacket = ValueOf<typeof PACKET>;
export type ChecksumVote = LockstepPacket['vote'];
export type PacketParts = LockstepPacket['parts'];
export type PacketPart<Name extends keyof PacketParts> = NonNullable<PacketParts[Name]>;
/** Adds parts to the packet that goes to a node, or to `ALL`, at the end of this frame. */
export type SendParts = (to: number, parts: PacketParts) => void;

export function encodePacket(packet: LockstepPacket): Uint8Array {
  const writer = new Writer().number('Uint8', LOCKSTEP_VERSION);
  PACKET.write(writer, packet);
  return writer.finish();
}

/** Throws a `PacketError`, and nothing else, whatever the bytes. */
export function decodePacket(encoded: Uint8Array): LockstepPacket {
  const reader = new Reader(encoded);
  const version = reader.number('Uint8');
  if (version !== LOCKSTEP_VERSION)
    throw new PacketError(`it has version ${version}, not ${LOCKSTEP_VERSION}`);
  const packet = PACKET.read(reader);
  reader.end();
  return packet;
}
