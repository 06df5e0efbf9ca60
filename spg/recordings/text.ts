import { isUtf8 } from 'node:buffer';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../aif/sdk/index.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Text of this size, and the cells cut from it, are freed by the cheap kind of garbage collection. */
const CHUNK_BYTES = 64 * 1024;

/** In chunks of at most about `CHUNK_BYTES`, of which the first is long enough to tell a format by. */
async function* inChunks(bytes: Bytes): AsyncGenerator<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const part of bytes) {
    for (let at = 0; at < part.length; at += CHUNK_BYTES) {
      const chunk = Buffer.from(part.buffer, part.byteOffset + at, Math.min(CHUNK_BYTES, part.length - at));
      if (start) start = Buffer.concat([start, chunk]);
      if (start && start.length < 2) continue;
      yield start ?? chunk;
      start = undefined;
    }
  }
  if (start) yield start;
}

async function* unpacked(file: string, bytes: Bytes): AsyncGenerator<Buffer> {
  const chunks = inChunks(bytes);
  try {
    const first = (await chunks.next()).value as Buffer;
    const all = (async function* () {
      yield first;
      yield* chunks;
    })();
    if (first.toString('latin1', 0, 4) === 'PK\x03\x04')
      throw new InputError(`${file}: is a zip archive or a workbook. Unpack it, or save it as CSV.`);
    if (first[0] !== 0x1f || first[1] !== 0x8b) yield* all;
    else yield* inChunks(pipeline(all, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // The code of an abort is a number.
    if (!String(code).startsWith('Z_')) throw error;
    throw new InputError(`${file}: cannot be unpacked (${message}). Copy or export it again.`, {
      cause: error,
    });
  } finally {
    await chunks.return(undefined);
  }
}

const WINDOWS = new TextDecoder('windows-1252');

/** Bytes that are not UTF-8 are taken for Excel's default, so that two names never become one by losing a letter. */
function decodeBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[\x80-\xff]+/g, (run) => {
    const letters = Buffer.from(run, 'latin1');
    return isUtf8(letters) ? letters.toString() : WINDOWS.decode(letters);
  });
}

/** Takes each chunk in turn, and then none. */
type Decoder = (chunk?: Buffer) => string;

function decoderFor(first: Buffer): Decoder {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[first.toString('hex', 0, 2)];
  if (encoding) {
    const decoder = new TextDecoder(encoding);
    return (chunk) => decoder.decode(chunk, { stream: chunk !== undefined });
  }
  let held: Buffer = Buffer.alloc(0);
  return (chunk) => {
    const bytes = chunk ? Buffer.concat([held, chunk]) : held;
    // A letter may go on in the next chunk.
    const isOpen = chunk !== undefined && held.length < CHUNK_BYTES * 16;
    const end = isOpen ? bytes.findLastIndex((byte) => byte < 0x80) + 1 : bytes.length;
    held = bytes.subarray(end);
    return decodeBytes(bytes.subarray(0, end));
  };
}

/** A file's text, piece by piece, whether packed or not and however encoded. Every line ends in "\n". */
export async function* streamText(file: string, bytes: Bytes): AsyncGenerator<string> {
  let decode: Decoder | undefined;
  let endedInReturn = false;
  const tidy = (text: string): string => {
    const rest = endedInReturn && text.startsWith('\n') ? text.slice(1) : text;
    if (text !== '') endedInReturn = text.endsWith('\r');
    // Files that were joined have byte-order marks further on, too.
    return rest.replaceAll('\r\n', '\n').replaceAll('\r', '\n').replaceAll('\uFEFF', '');
  };
  for await (const chunk of unpacked(file, bytes)) yield tidy((decode ??= decoderFor(chunk))(chunk));
  if (decode) yield tidy(decode());
}
