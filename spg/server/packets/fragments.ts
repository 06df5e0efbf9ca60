// Fragmentation and reassembly of a packet that is too long for one datagram.
import { Writer } from './bytes.js';
import { MAX_DATAGRAM_BYTES } from './client-packets.js';
import { encodeServerPacket, type FragmentPacket } from './server-packets.js';

/** The packet's kind, and then its id, index and count. */
const HEADER_BYTES = 7;
const FRAGMENT_BYTES = MAX_DATAGRAM_BYTES - HEADER_BYTES;
/** With more incomplete packets than this, the oldest is dropped. */
const MAX_INCOMPLETE = 8;

export function toDatagrams(packet: Uint8Array, id: number): Uint8Array[] {
  if (packet.length <= MAX_DATAGRAM_BYTES) return [packet];
  const count = Math.ceil(packet.length / FRAGMENT_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const bytes = packet.subarray(index * FRAGMENT_BYTES, (index + 1) * FRAGMENT_BYTES);
    return encodeServerPacket({ kind: 'fragment', id, index, count, bytes });
  });
}

export class Reassembler {
  private readonly incomplete = new Map<number, Map<number, Uint8Array>>();

  /** Returns the whole packet if this was its last missing fragment. Fragments may arrive in any order. */
  add({ id, index, count, bytes }: FragmentPacket): Uint8Array | undefined {
    const { incomplete } = this;
    if (index >= count) return undefined;
    const fragments = (incomplete.get(id) ?? new Map<number, Uint8Array>()).set(index, bytes);
    incomplete.set(id, fragments);
    if (incomplete.size > MAX_INCOMPLETE) incomplete.delete(incomplete.keys().next().value!);
    if (fragments.size < count) return undefined;
    incomplete.delete(id);
    const whole = new Writer();
    for (const [, fragment] of [...fragments].sort(([a], [b]) => a - b)) whole.bytes(fragment);
    return whole.finish();
  }
}
