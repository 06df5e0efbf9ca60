// A person's packets, between their page and the gateway.
import { PacketError, Reader, Writer } from '../../../server/packets/bytes.js';
import { bytes, list, record, uint8 } from '../../../server/packets/fields.js';
import type { OutgoingPacket } from '../node.js';
import { decodePacket, type LockstepPacket } from '../packets.js';

const BUNDLE = list(record({ to: uint8, bytes }));
/** One to all, one to the host, one to the server, and a snapshot for each peer that asks. */
const MAX_PACKETS = 70;
const MAX_FINDING_LENGTH = 1000;

/** All that a page sends in one frame. */
export function encodeBundle(outgoing: OutgoingPacket[]): Uint8Array {
  const writer = new Writer();
  BUNDLE.write(writer, outgoing);
  return writer.finish();
}

/** These end up in the judge's reports, and in the log. */
function isReportable({ vote, parts: { finding } }: LockstepPacket): boolean {
  const { frames = 1, field = '', found = '', expected = '' } = finding ?? {};
  const text = field + found + expected;
  const fits = Math.max(vote.frames, vote.restores, frames) < 2 ** 32 && text.length <= MAX_FINDING_LENGTH;
  return fits && !/\p{Cc}/u.test(text);
}

/** Throws a `PacketError` unless this player may send all of it now. */
export function readBundle(
  bundle: Uint8Array,
  player: number,
  nowMs: number,
): (OutgoingPacket & { packet: LockstepPacket })[] {
  const outgoing = BUNDLE.read(new Reader(bundle));
  if (outgoing.length > MAX_PACKETS) throw new PacketError(`it holds over ${MAX_PACKETS} packets`);
  return outgoing.map((each) => {
    const packet = decodePacket(each.bytes);
    if (packet.from !== player) throw new PacketError(`player ${player} speaks for ${packet.from}`);
    // It would outrank whoever has the seat next.
    if (packet.life > nowMs + 1) throw new PacketError(`player ${player} has started in the future`);
    if (packet.parts.order || packet.parts.seeking?.canHost) throw new PacketError('a person never hosts');
    // The next host's term is one more. No honest term outruns the clock.
    if ((packet.parts.seeking?.term ?? 0) > nowMs + 1) throw new PacketError('its term has not begun');
    if (!isReportable(packet)) throw new PacketError('its vote or its finding is out of bounds');
    return { ...each, packet };
  });
}
