// Reads the records of an MCAP file, including one that a crash has cut off.
import { createReadStream } from 'node:fs';
import { MCAP_MAGIC, McapStreamReader, type McapTypes } from '@mcap/core';
import { InputError } from '../../platform/errors.js';
import { loadZstd } from './trace-format.js';

type McapRecord = McapTypes.TypedMcapRecord;

const MAGIC = Buffer.from(MCAP_MAGIC);
const BLOCK_BYTES = 1024 * 1024;
/** A chunk holds 1 MB plus one message, and a message may take 32 MB. */
const MAX_RECORD_BYTES = 128 * 1024 * 1024;

export function notATrace(path: string): InputError {
  return new InputError(`${path}: is not a trace. Make one with "aif run WORKFLOW --record FILE".`);
}

function startsLikeMcap(data: Buffer): boolean {
  return data.length > 0 && data.subarray(0, MAGIC.length).equals(MAGIC.subarray(0, data.length));
}

function checkSize(bytes: number | bigint): void {
  if (bytes > MAX_RECORD_BYTES) throw new Error(`a record is larger than ${MAX_RECORD_BYTES} bytes`);
}

function* recordsIn(reader: McapStreamReader, bytes: Uint8Array): Generator<McapRecord> {
  reader.append(bytes);
  for (let record = reader.nextRecord(); record; record = reader.nextRecord()) yield record;
  checkSize(reader.bytesRemaining());
}

/**
 * Trailing zeros may be the real end of a chunk, or may fill the place of lost data. The chunk's checksum
 * tells which.
 */
function recordsEndingInZeros(reader: McapStreamReader, heldZeros: number): McapRecord[] {
  const records: McapRecord[] = [];
  try {
    for (const record of recordsIn(reader, Buffer.alloc(Math.min(heldZeros, BLOCK_BYTES)))) {
      if (!['Schema', 'Channel', 'Message'].includes(record.type)) break;
      records.push(record);
    }
  } catch {
    // The checksum failed, so the zeros were lost data.
  }
  return records;
}

/**
 * Streams an MCAP file's records, and calls `onCutOff` if it stops short. After a crash, a file system may fill
 * what it had not yet written with zeros, so zeros are held back until something follows them.
 */
export async function* readRecords(path: string, onCutOff: () => void): AsyncGenerator<McapRecord> {
  const zstd = await loadZstd();
  const decompress = (bytes: Uint8Array, size: bigint): Uint8Array => {
    checkSize(size);
    return zstd.decompress(bytes, size);
  };
  const reader = new McapStreamReader({ decompressHandlers: { zstd: decompress } });
  let heldZeros = 0;
  let lastAppended: Buffer | undefined;
  for await (const block of createReadStream(path, { highWaterMark: BLOCK_BYTES }) as AsyncIterable<Buffer>) {
    const data = block.subarray(0, block.findLastIndex((byte) => byte !== 0) + 1);
    if (!lastAppended && !startsLikeMcap(data)) throw notATrace(path);
    if (data.length > 0) {
      checkSize(heldZeros);
      lastAppended = Buffer.concat([Buffer.alloc(heldZeros), data]);
      yield* recordsIn(reader, lastAppended);
      heldZeros = 0;
    }
    heldZeros += block.length - data.length;
  }
  if (!lastAppended)
    throw new InputError(
      `${path}: is empty: it is not a trace, or was cut off at its start. Record it again.`,
    );
  if (reader.done()) return;
  // A file that ends with the magic was closed properly, so it is damaged and not cut off.
  if (lastAppended.length > MAGIC.length && lastAppended.subarray(-MAGIC.length).equals(MAGIC))
    throw new Error('a record runs past the end of the file');
  yield* recordsEndingInZeros(reader, heldZeros);
  onCutOff();
}
