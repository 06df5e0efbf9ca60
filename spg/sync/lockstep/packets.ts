// The wire format between lockstep nodes. Any packet may be lost, so each one repeats all that is
// unacknowledged, and none is ever resent. `aif echo` prints the names of the fields, so they must not
// change.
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

const LOCKSTEP_VERSION = 1;

const checksum = record({ high: uint32, low: uint32 });
const columns = list(record({ name: text, values: list(float32) }));
const operations = record({
  methodName: text,
  sourceIDs: list(varint),
  destinationIDs: list(varint),
  params: columns,
});

/** The optional parts of a packet. */
const PARTS = {
  /**
   * A broadcast in a hostless match. `have` is how many inputs of each player the sender has, and `runs` are
   * consecutive inputs that some other peer lacks.
   */
  share: record({
    have: list(varint),
    isResuming: flag,
    runs: list(record({ player: uint8, life: varint, first: varint, inputs: list(bytes) })),
  }),
  /**
   * From a follower to the host. It has `have` frames, and lets the host order up to `grant`. `inputs` are
   * its latest ones, of which the last was read in period `newest`.
   */
  ack: record({ term: varint, have: varint, grant: varint, newest: varint, inputs: list(bytes) }),
  /**
   * From the host: ordered `frames`, starting at `first`. Its term began at frame `start`, and it can supply
   * those from `oldest` to `confirmed`. `chain` is the hash of all frames up to the last one here.
   */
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
  /** A broadcast from a peer that has lost its host. It is the peer's part in an election. */
  seeking: record({ term: varint, have: varint, canHost: flag }),
  /**
   * A request for a snapshot. `checksums` are the sender's, from frame `first` on. The answer is the first
   * state whose checksum differs, or else the latest.
   */
  ask: record({ id: varint, first: varint, checksums: list(uint32) }),
  snapshot: record({
    id: varint,
    frames: varint,
    chain: uint32,
    checksum,
    origins: list(varint),
    state: bytes,
  }),
  /** From the arbiter to a peer that is outvoted. `witness` is the node to restore its state from. */
  charge: record({ restores: varint, witness: uint8 }),
  /** From a peer that has just been restored: the first field in which its state was wrong. */
  finding: record({ restores: varint, frames: varint, field: text, found: text, expected: text }),
  /** From the server in a mixed match: the authoritative key columns, and the recent key operations. */
  ruling: record({
    frames: varint,
    columns,
    events: list(record({ tick: varint, operations: list(operations) })),
  }),
};

const PACKET = record({
  from: uint8,
  /**
   * The sender's incarnation: when it last started, on the run's clock. With `sequence`, it tells old packets
   * from new ones.
   */
  life: varint,
  sequence: varint,
  /**
   * The sender's checksum after `frames` frames. `restores` counts the desyncs that it has been restored
   * from.
   */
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
