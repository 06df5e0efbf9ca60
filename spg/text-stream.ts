import { isAscii } from 'node:buffer';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { decodeText, InputError } from '../aif/sdk/index.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Text of this size, and the cells cut from it, are freed by the cheap kind of garbage collection. */
const CHUNK_BYTES = 64 * 1024;
/** Room for all that a chunk usually unpacks to, so that another thread does it in one go while rows are read. */
const UNPACKED_BYTES = 1024 * 1024;
export const MAX_ROW_LENGTH = 1024 * 1024;
const [LINE_FEED, FIRST_NOT_ASCII] = [0x0a, 0x80];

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

/** The last place up to `end` that is inside a character in no encoding: an even one, after two bytes below 128. */
function lastBoundary(bytes: Buffer, start: number, end: number): number {
  let at = end - (end % 2);
  while (at > start && (bytes[at - 1]! | bytes[at - 2]!) >= FIRST_NOT_ASCII) at -= 2;
  return at;
}

/** Lines are decoded one by one, so that a damaged byte, or a joined file, changes no name in any other. */
function* inLines(bytes: Buffer): Generator<Buffer> {
  let start = 0;
  for (
    let at = isAscii(bytes) ? -1 : bytes.indexOf(LINE_FEED);
    at >= 0;
    at = bytes.indexOf(LINE_FEED, at + 1)
  ) {
    const end = lastBoundary(bytes, start, at + 1);
    yield bytes.subarray(start, end);
    start = end;
  }
  yield bytes.subarray(start);
}

async function* decoded(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let start: Buffer | undefined;
  let held: Buffer = Buffer.alloc(0);
  const decode = (bytes: Buffer): string =>
    Array.from(inLines(bytes), (line) => decodeText(line, start)).join('');
  try {
    for await (const chunk of chunks) {
      start ??= chunk;
      const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
      const end = held.length > MAX_ROW_LENGTH ? bytes.length : lastBoundary(bytes, 0, bytes.length);
      held = bytes.subarray(end);
      yield decode(bytes.subarray(0, end));
    }
  } catch (error) {
    if (error instanceof CutShortError) yield decode(held);
    throw error;
  }
  yield decode(held);
}

/** A file's text, piece by piece, whether packed or not and however encoded. Every line ends in "\n". */
export async function* streamText(file: string, bytes: Bytes): AsyncGenerator<string> {
  let endedInReturn = false;
  for await (const text of decoded(unpacked(file, bytes))) {
    const rest: string = endedInReturn && text.startsWith('\n') ? text.slice(1) : text;
    if (text !== '') endedInReturn = text.endsWith('\r');
    // Files that were joined have byte-order marks further on, too.
    yield rest.replaceAll('\r\n', '\n').replaceAll('\r', '\n').replaceAll('\uFEFF', '');
  }
}
