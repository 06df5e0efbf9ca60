// Streams the text of a file that may be gzipped, in any of the encodings that `decodeText` reads.
import { isAscii } from 'node:buffer';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { decodeText, InputError } from '../aif/sdk/index.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Strings of this size, and the cells cut from them, are freed by V8's cheap young-generation collection. */
const CHUNK_BYTES = 64 * 1024;
/**
 * This holds all that a chunk usually decompresses to, so zlib's thread finishes it in one call while rows are
 * parsed.
 */
const GUNZIP_BUFFER_BYTES = 1024 * 1024;
export const MAX_ROW_LENGTH = 1024 * 1024;
const LINE_FEED = 0x0a;
const FIRST_NON_ASCII = 0x80;
/** This many bytes at the start of a file are enough to recognise its format. */
const MAGIC_BYTES = 4;
const ZIP_MAGIC = 'PK\x03\x04';
const GZIP_MAGIC = '\x1f\x8b';

/** A gzipped file is truncated. All the text that it does hold has been yielded before this is thrown. */
export class CutShortError extends InputError {}

/**
 * Cuts bytes into chunks of at most about `CHUNK_BYTES`. The first has at least `MAGIC_BYTES`, unless the file is
 * shorter.
 */
async function* inChunks(bytes: Bytes): AsyncGenerator<Buffer> {
  // This collects the first chunk, and is undefined once that has been yielded.
  let head: Buffer | undefined = Buffer.alloc(0);
  for await (const part of bytes) {
    for (let offset = 0; offset < part.length; offset += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, part.length - offset);
      const chunk = Buffer.from(part.buffer, part.byteOffset + offset, length);
      if (head) head = Buffer.concat([head, chunk]);
      if (head && head.length < MAGIC_BYTES) continue;
      yield head ?? chunk;
      head = undefined;
    }
  }
  if (head) yield head;
}

/**
 * A Node stream that fails drops its buffered output, so this collects the output from "data" events instead of
 * piping.
 */
async function* gunzipped(file: string, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: GUNZIP_BUFFER_BYTES });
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
  const ErrorClass = failure.code === 'Z_BUF_ERROR' ? CutShortError : InputError;
  throw new ErrorClass(`${file}: cannot be unpacked (${failure.message}). Copy or export it again.`, {
    cause: failure,
  });
}

async function* decompressed(file: string, bytes: Bytes): AsyncGenerator<Buffer> {
  const chunks = inChunks(bytes);
  try {
    const first = (await chunks.next()).value as Buffer;
    const all = (async function* () {
      yield first;
      yield* chunks;
    })();
    const magic = first.toString('latin1', 0, MAGIC_BYTES);
    if (magic === ZIP_MAGIC)
      throw new InputError(`${file}: is a zip archive or a workbook. Unpack it, or save it as CSV.`);
    yield* magic.startsWith(GZIP_MAGIC) ? inChunks(gunzipped(file, all)) : all;
  } finally {
    await chunks.return(undefined);
  }
}

/**
 * Finds the last offset up to `end` at which bytes can be cut without splitting a character. An even offset after two
 * bytes below 128 is safe in UTF-8, UTF-16 and Windows-1252 alike.
 */
function lastBoundary(bytes: Buffer, start: number, end: number): number {
  let offset = end - (end % 2);
  while (offset > start && (bytes[offset - 1]! | bytes[offset - 2]!) >= FIRST_NON_ASCII) offset -= 2;
  return offset;
}

/**
 * Splits non-ASCII bytes into lines. Each is decoded separately, so that a damaged byte, or an appended file in
 * another encoding, does not change the names in other lines.
 */
function* inLines(bytes: Buffer): Generator<Buffer> {
  let start = 0;
  let lineFeed = isAscii(bytes) ? -1 : bytes.indexOf(LINE_FEED);
  while (lineFeed >= 0) {
    const end = lastBoundary(bytes, start, lineFeed + 1);
    yield bytes.subarray(start, end);
    start = end;
    lineFeed = bytes.indexOf(LINE_FEED, lineFeed + 1);
  }
  yield bytes.subarray(start);
}

async function* decoded(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  // The first chunk shows the file's byte-order mark, if it has one.
  let firstChunk: Buffer | undefined;
  let remainder: Buffer = Buffer.alloc(0);
  const decode = (bytes: Buffer): string =>
    Array.from(inLines(bytes), (line) => decodeText(line, firstChunk)).join('');
  try {
    for await (const chunk of chunks) {
      firstChunk ??= chunk;
      const bytes = remainder.length > 0 ? Buffer.concat([remainder, chunk]) : chunk;
      const end = remainder.length > MAX_ROW_LENGTH ? bytes.length : lastBoundary(bytes, 0, bytes.length);
      remainder = bytes.subarray(end);
      yield decode(bytes.subarray(0, end));
    }
  } catch (error) {
    if (error instanceof CutShortError) yield decode(remainder);
    throw error;
  }
  yield decode(remainder);
}

/** Yields a file's text in pieces. Every line ending becomes "\n". */
export async function* streamText(file: string, bytes: Bytes): AsyncGenerator<string> {
  let endedInReturn = false;
  for await (const text of decoded(decompressed(file, bytes))) {
    const rest: string = endedInReturn && text.startsWith('\n') ? text.slice(1) : text;
    if (text !== '') endedInReturn = text.endsWith('\r');
    // Concatenated files also have byte-order marks in the middle.
    yield rest.replaceAll('\r\n', '\n').replaceAll('\r', '\n').replaceAll('\uFEFF', '');
  }
}
