import { unlessMalformed } from '../../../server/packets/bytes.js';
import { hexOf } from '../desync/checksum.js';
import { decodePacket } from '../packets.js';
import type { Packet } from '../wire.generated.js';

function printable(value: unknown): unknown {
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  if (Array.isArray(value)) return value.map(printable);
  if (typeof value !== 'object' || value === null) return value;
  if ('high' in value && 'low' in value) return hexOf(value as { high: number; low: number });
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, printable(part)]));
}

/**
 * How `aif echo` prints lockstep messages, by the port's type. Inputs and states cannot be decoded without
 * the game, so only their size is shown.
 */
export const LOCKSTEP_PRESENTERS = {
  'SPG-Packet': ({ bytes }: Packet): unknown =>
    printable(unlessMalformed(() => decodePacket(bytes)) ?? bytes),
};
