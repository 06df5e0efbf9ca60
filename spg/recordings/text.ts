import { isUtf8 } from 'node:buffer';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { decodeText, InputError } from '../../aif/sdk/index.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Text of this size, and the cells cut from it, are freed by the cheap kind of garbage collection. */
const CHUNK_BYTES = 64 * 1024;
/** Room for all that a chunk usually unpacks to, so that another thread does it in one go while rows are read. */
const UNPACKED_BYTES = 1024 * 1024;
export const MAX_ROW_LENGTH = 1024 * 1024;
const UNMARKED_UTF16 = /^([^\0]\0){4}|^(\0[^\0]){4}/;
const NOT_ASCII = /[\x80-\xff]+/g;

/** A packed file ends too soon. All the text that it has came before this. */
export class CutShortError extends InputError {}

/** In chunks of at most about `CHUNK_BYTES`, of which the first is long enough to tell a format by. */
async function* inChunks(bytes: Bytes): AsyncGenerator<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const part of bytes) {
    for (let at = 0; at < part.length; at += CHUNK_BYTES) {
      const chunk = Buffer.from(part.buffer, part.byteOffset + at, Math.min(CHUNK_BYTES, part.length - at));
      if (start) start = Buffer.concat([start, chunk]);
      if (start && start.length < 4) continue;
      yield start ?? chunk;
      start = undefined;
    }
  }
  if (start) yield start;
}

/** A stream that fails drops what it has not handed on, so this takes the output as it comes. */
async function* gunzipped(file: string, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: UNPACKED_BYTES });
  const output: Buffer[] = [];
  let failure: NodeJS.ErrnoException | undefined;
  let onWritten = (): void => undefined;
  const ended = finished(gunzip.on('data', (chunk: Buffer) => output.push(chunk))).catch((error: Error) => {
    failure = error;
    onWritten();
  });
  try {
    for await (const chunk of chunks) {
      if (failure) break;
      const written = new Promise<void>((resolve) => {
        onWritten = resolve;
        gunzip.write(chunk, () => resolve());
      });
      yield* output.splice(0);
      await written;
    }
    gunzip.end();
    await ended;
    yield* output;
  } finally {
    gunzip.destroy();
  }
  if (!failure) return;
  const Fault = failure.code === 'Z_BUF_ERROR' ? CutShortError : InputError;
  throw new Fault(`${file}: cannot be unpacked (${failure.message}). Copy or export it again.`, {
    cause: failure,
  });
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
    yield* first[0] === 0x1f && first[1] === 0x8b ? inChunks(gunzipped(file, all)) : all;
  } finally {
    await chunks.return(undefined);
  }
}

/**
 * With no mark of UTF-16, each run of letters beyond ASCII is decoded by itself. A name then reads the same in every
 * row, whatever stands beside it, and in joined files of two encodings too.
 */
async function* decoded(file: string, chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let encoding: string | undefined;
  let utf16: InstanceType<typeof TextDecoder> | undefined;
  let held: Buffer = Buffer.alloc(0);
  // The space keeps a run such as "þÿ" from being taken for a byte-order mark.
  const decodeRun = (run: string): string => decodeText(Buffer.from(` ${run}`, 'latin1')).slice(1);
  const decode = (bytes: Buffer): string =>
    isUtf8(bytes) ? bytes.toString() : bytes.toString('latin1').replace(NOT_ASCII, decodeRun);
  for await (const chunk of chunks) {
    if (!encoding && UNMARKED_UTF16.test(chunk.toString('latin1', 0, 8)))
      throw new InputError(`${file}: is UTF-16 with no byte-order mark. Save it as UTF-8, or with the mark.`);
    encoding ??= getBOMEncoding(chunk) ?? 'utf-8';
    if (encoding !== 'utf-8') {
      yield (utf16 ??= new TextDecoder(encoding)).decode(chunk, { stream: true });
      continue;
    }
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    // A run may go on in the next chunk.
    const end = held.length > MAX_ROW_LENGTH ? bytes.length : bytes.findLastIndex((byte) => byte < 0x80) + 1;
    held = bytes.subarray(end);
    yield decode(bytes.subarray(0, end));
  }
  yield utf16?.decode() ?? decode(held);
}

/** A file's text, piece by piece, whether packed or not and however encoded. Every line ends in "\n". */
export async function* streamText(file: string, bytes: Bytes): AsyncGenerator<string> {
  let endedInReturn = false;
  for await (const text of decoded(file, unpacked(file, bytes))) {
    const rest: string = endedInReturn && text.startsWith('\n') ? text.slice(1) : text;
    if (text !== '') endedInReturn = text.endsWith('\r');
    // Files that were joined have byte-order marks further on, too.
    yield rest.replaceAll('\r\n', '\n').replaceAll('\r', '\n').replaceAll('\uFEFF', '');
  }
}
