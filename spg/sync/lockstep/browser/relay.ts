// Carries a person's packets between their page and the gateway, which validates them before it passes them
// on.
import { PacketError, Reader, Writer } from '../../../server/packets/bytes.js';
import { bytes, list, record, uint8 } from '../../../server/packets/fields.js';
import type { OutgoingPacket } from '../node.js';
import { decodePacket, type LockstepPacket } from '../packets.js';

const BUNDLE = list(record({ to: uint8, bytes }));
/** Room for one packet to all, one to the host, one to the server, and a snapshot for each peer that asks. */
const MAX_PACKETS = 70;
const MAX_FINDING_LENGTH = 1000;

/** Encodes all the packets that a page sends in one period. */
export function encodeBundle(outgoing: OutgoingPacket[]): Uint8Array {
  const writer = new Writer();
  BUNDLE.write(writer, outgoing);
  return writer.finish();
}

/**
 * The vote and the finding end up in the arbiter's reports and in the log, so they must be small and
 * printable.
 */
function isReportable({ vote, parts: { finding } }: LockstepPacket): boolean {
  const { frames = 1, field = '', found = '', expected = '' } = finding ?? {};
  const text = field + found + expected;
  const fits = Math.max(vote.frames, vote.restores, frames) < 2 ** 32 && text.length <= MAX_FINDING_LENGTH;
  return fits && !/\p{Cc}/u.test(text);
}

/** Decodes a bundle. Throws a `PacketError` unless this player may send every packet in it. */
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
    // An incarnation from the future would outrank whoever has the seat next.
    if (packet.life > nowMs + 1) throw new PacketError(`player ${player} has started in the future`);
    if (packet.parts.order || packet.parts.seeking?.canHost) throw new PacketError('a person never hosts');
    // The next host's term will be one higher than this, and no honest term is ahead of the clock.
    if ((packet.parts.seeking?.term ?? 0) > nowMs + 1) throw new PacketError('its term has not begun');
    if (!isReportable(packet)) throw new PacketError('its vote or its finding is out of bounds');
    return { ...each, packet };
  });
}
