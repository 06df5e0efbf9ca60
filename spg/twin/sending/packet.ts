// The frame of an update: a version in 4 bits, the low 12 bits of the tick, a body, and a CRC-16.
import { BitReader, BitWriter, PacketError } from '../../../netcode/bit-stream.js';

/** The version of the packets and of the settings that describe them. */
export const SENDING_VERSION = 1;

const VERSION_BITS = 4;
const TICK_BITS = 12;
const TICK_PERIOD = 2 ** TICK_BITS;
/** A packet's tick is taken to be at most this far ahead of the receiver's. The rest of the period lies behind it. */
const MAX_LEAD_TICKS = TICK_PERIOD / 4;
const CHECKSUM_BYTES = 2;

/** For the polynomial of CRC-16/CCITT. */
const CRC_TABLE = Uint16Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0);
  return crc;
});

function crc16(start: number, bytes: ArrayLike<number>, length = bytes.length): number {
  let crc = start;
  for (let at = 0; at < length; at++) crc = ((crc << 8) & 0xffff) ^ CRC_TABLE[(crc >> 8) ^ bytes[at]!]!;
  return crc;
}

function modulo(value: number, period: number): number {
  return value - period * Math.floor(value / period);
}

/**
 * Frames updates. The checksum also covers what both ends know and no packet holds: the settings, and the whole tick.
 * So it refuses a packet that was made with other settings, or is so old that its tick has wrapped around.
 */
export class PacketFraming {
  private readonly settingsCrc: number;

  /** `settings` is any text that is the same at both ends just if they agree on the bodies' meaning. */
  constructor(settings: string) {
    this.settingsCrc = crc16(0xffff, new TextEncoder().encode(settings));
  }

  write(tick: number, writeBody: (writer: BitWriter) => void): Uint8Array {
    const writer = new BitWriter();
    writer.bits(SENDING_VERSION, VERSION_BITS);
    writer.bits(modulo(tick, TICK_PERIOD), TICK_BITS);
    writeBody(writer);
    const { bytes } = writer;
    const checksum = this.checksum(tick, bytes, bytes.length);
    bytes.push(checksum >> 8, checksum & 0xff);
    return new Uint8Array(bytes);
  }

  /** `nowTick` is the receiver's own tick. It throws a `PacketError` unless the whole packet is sound. */
  read<Body>(
    packet: Uint8Array,
    nowTick: number,
    readBody: (reader: BitReader) => Body,
  ): { tick: number; body: Body } {
    const length = packet.length - CHECKSUM_BYTES;
    const reader = new BitReader(packet, length);
    const version = reader.bits(VERSION_BITS);
    if (version !== SENDING_VERSION)
      throw new PacketError(`the packet has version ${version}, and this receiver reads ${SENDING_VERSION}`);
    const latestTick = Math.floor(nowTick) + MAX_LEAD_TICKS;
    const tick = latestTick - modulo(latestTick - reader.bits(TICK_BITS), TICK_PERIOD);
    if (this.checksum(tick, packet, length) !== ((packet[length]! << 8) | packet[length + 1]!))
      throw new PacketError(
        "the packet is damaged, was made with other settings, or is far from the receiver's tick",
      );
    const body = readBody(reader);
    reader.end();
    return { tick, body };
  }

  private checksum(tick: number, bytes: ArrayLike<number>, length: number): number {
    const periods = Math.floor(tick / TICK_PERIOD);
    return crc16(crc16(this.settingsCrc, [(periods >> 8) & 0xff, periods & 0xff]), bytes, length);
  }
}
