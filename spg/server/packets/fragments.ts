// A packet that is too long for one datagram.
import { Writer } from './bytes.js';
import { MAX_DATAGRAM_BYTES } from './client-packets.js';
import { encodeServerPacket, type FragmentPacket } from './server-packets.js';

const PIECE_BYTES = MAX_DATAGRAM_BYTES - 7;
/** Of packets that lack a piece. */
const MAX_OPEN = 8;

export function toDatagrams(packet: Uint8Array, id: number): Uint8Array[] {
  if (packet.length <= MAX_DATAGRAM_BYTES) return [packet];
  const count = Math.ceil(packet.length / PIECE_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const bytes = packet.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
    return encodeServerPacket({ kind: 'fragment', id, index, count, bytes });
  });
}

export class Reassembler {
  private readonly open = new Map<number, Map<number, Uint8Array>>();

  /** The whole packet, once this was its last missing piece. They may come in any order. */
  add({ id, index, count, bytes }: FragmentPacket): Uint8Array | undefined {
    const { open } = this;
    if (index >= count) return undefined;
    const pieces = (open.get(id) ?? new Map<number, Uint8Array>()).set(index, bytes);
    open.set(id, pieces);
    if (open.size > MAX_OPEN) open.delete(open.keys().next().value!);
    if (pieces.size < count) return undefined;
    open.delete(id);
    const whole = new Writer();
    for (const [, piece] of [...pieces].sort(([a], [b]) => a - b)) whole.bytes(piece);
    return whole.finish();
  }
}
