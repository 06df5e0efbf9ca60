import { unlessMalformed } from '../../../server/packets/bytes.js';
import { hexOf } from '../desync/checksum.js';
import { decodePacket } from '../packets.js';
import type { Packet } from '../wire.generated.js';

function plain(value: unknown): unknown {
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== 'object' || value === null) return value;
  if ('high' in value && 'low' in value) return hexOf(value as { high: number; low: number });
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, plain(part)]));
}

/** By the name of the port's type. Inputs and states cannot be read without the game, so they show as their size. */
export const LOCKSTEP_PRESENTERS = {
  'SPG-Packet': ({ bytes }: Packet): unknown => plain(unlessMalformed(() => decodePacket(bytes)) ?? bytes),
};
