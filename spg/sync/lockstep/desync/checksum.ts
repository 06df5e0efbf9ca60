// Checksums that every JavaScript engine computes alike. They reveal bugs and edits, but are not
// cryptographic.
import type { Frame, Table } from '../../../game/messages/wire.generated.js';

/**
 * Two halves of 32 bits. Each frame's checksum is seeded with the one before, so it covers the whole match so
 * far.
 */
export interface Checksum {
  high: number;
  low: number;
}

export const NO_CHECKSUM: Checksum = { high: 0, low: 0 };
/** JavaScript engines are free to choose the bits of a NaN, so every NaN is hashed as this one. */
const CANONICAL_NAN = 0x7fc0_0000;

function mix(hash: number, word: number, factor: number): number {
  const mixed = Math.imul(hash ^ word, factor);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d) + 0x6b43a9b5) | 0;
}

export function tablesOf({ actors, objects }: Frame): Table[] {
  return [{ name: 'actors', ids: actors.ids, columns: actors.columns }, ...objects];
}

export function checksumOf(state: Frame, before: Checksum): Checksum {
  let { high, low } = before;
  const add = (word: number): void => {
    high = mix(high, word, 0x85ebca6b);
    low = mix(low, word, 0x9e3779b1) ^ (high >>> 13);
  };
  for (const { ids, columns } of tablesOf(state)) {
    add(ids.length);
    for (const id of ids) add(id);
    for (const { values } of columns) {
      const words = new Int32Array(values.buffer, values.byteOffset, values.length);
      for (let row = 0; row < words.length; row++)
        add(Number.isNaN(values[row]) ? CANONICAL_NAN : words[row]!);
    }
  }
  return { high: high >>> 0, low: low >>> 0 };
}

/** Extends the hash chain of inputs by one frame. Two nodes with the same chain have had the same inputs. */
export function extendChain(frame: Uint8Array, before: number): number {
  return frame.reduce((hash, byte) => mix(hash, byte, 0x85ebca6b), before) >>> 0;
}

export function hexOf({ high, low }: Checksum): string {
  return [high, low].map((hash) => hash.toString(16).padStart(8, '0')).join('');
}
