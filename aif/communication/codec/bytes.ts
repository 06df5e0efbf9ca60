import type { NumberFormat } from './numbers.js';

/** Bytes that are not a message of the expected type. */
export class DecodeError extends Error {
  override readonly name = 'DecodeError';
}

export function alignUp(offset: number, alignment: number): number {
  return Math.ceil(offset / alignment) * alignment;
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** A copy that starts on an 8-byte boundary, as all of Node's pooled buffers do, so any typed array can view it. */
export function alignedCopy(bytes: Uint8Array): Buffer {
  const copy = Buffer.allocUnsafe(bytes.byteLength);
  copy.set(bytes);
  return copy;
}

/**
 * A message has a socket buffer to itself if the buffer is at most this much larger: room for the NATS header line.
 */
const MAX_FRAMING_BYTES = 512;

/**
 * Like `alignedCopy`, but a large message that has a socket buffer to itself is moved within that buffer, which
 * saves an allocation. This may overwrite up to seven bytes before the message, which are the end of the NATS
 * header line.
 */
export function alignInPlace(bytes: Uint8Array): Uint8Array {
  const { length } = bytes;
  if (length <= Buffer.poolSize || bytes.buffer.byteLength > length + MAX_FRAMING_BYTES)
    return alignedCopy(bytes);
  const { buffer, byteOffset } = bytes;
  const start = byteOffset - (byteOffset % 8);
  if (start < byteOffset) new Uint8Array(buffer).copyWithin(start, byteOffset, byteOffset + length);
  return Buffer.from(buffer, start, length);
}

/**
 * Most strings in a message are column names, and for text this short a call into Node's C++ costs more than the
 * work. So short ASCII is written by a loop, and read through a small direct-mapped cache.
 */
const MAX_SHORT_TEXT_LENGTH = 24;
const TEXT_CACHE_SIZE = 1024;
const textCache = new Array<string>(TEXT_CACHE_SIZE).fill('');

/** A buffer that grows. Call `claim` first and read `buffer` or `view` after it, since growth replaces them. */
export class ByteWriter {
  buffer = Buffer.alloc(1024);
  private memory = this.buffer.buffer;
  view = new DataView(this.memory);
  length = 0;
  private readonly typedViews = new Map<NumberFormat, Uint8Array>();

  /** Reserves `count` bytes and returns where they start. */
  claim(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.buffer.length) this.grow(start);
    return start;
  }

  /** A view of what has been written, valid until the next write. */
  written(): Uint8Array {
    return new Uint8Array(this.memory, 0, this.length);
  }

  /** The whole buffer as an array of this format. It is cached, so that a write allocates nothing. */
  viewAs(format: NumberFormat): Pick<Uint8Array, 'set'> {
    let view = this.typedViews.get(format);
    if (!view) {
      view = new format.array(this.memory, 0, Math.floor(this.buffer.length / format.size)) as Uint8Array;
      this.typedViews.set(format, view);
    }
    return view;
  }

  /** `alignment` is a power of two. */
  align(alignment: number): void {
    let at = this.claim(-this.length & (alignment - 1));
    while (at < this.length) this.buffer[at++] = 0;
  }

  /** Writes a length or a variant's tag, as a uint32. */
  count(value: number): void {
    const at = this.claim(4);
    this.view.setUint32(at, value, true);
  }

  text(value: string): void {
    if (value.length <= MAX_SHORT_TEXT_LENGTH && this.tryWriteAscii(value)) return;
    const size = Buffer.byteLength(value);
    this.count(size);
    const at = this.claim(size);
    this.buffer.write(value, at);
  }

  private grow(bytesToCopy: number): void {
    const grown = Buffer.alloc(Math.max(this.length, this.buffer.length * 2));
    this.buffer.copy(grown, 0, 0, bytesToCopy);
    this.buffer = grown;
    this.memory = grown.buffer;
    this.view = new DataView(this.memory);
    this.typedViews.clear();
  }

  /** Writes nothing and returns false if the text is not all ASCII. */
  private tryWriteAscii(value: string): boolean {
    const start = this.claim(4 + value.length);
    for (let at = 0; at < value.length; at++) {
      const code = value.charCodeAt(at);
      if (code > 0x7f) {
        this.length = start;
        return false;
      }
      this.buffer[start + 4 + at] = code;
    }
    this.view.setUint32(start, value.length, true);
    return true;
  }
}

interface Views {
  memory: ArrayBufferLike;
  view: DataView;
  bytes: Uint8Array;
}

/** The views of a larger buffer are not cached, since that would keep it alive. */
const MAX_CACHED_BYTES = 1024 * 1024;
let poolViews: Views | undefined;
let lastViews: Views | undefined;

/**
 * Views over the whole ArrayBuffer behind an array. Creating them costs more than reading a small message, so they are
 * cached for Node's buffer pool, which small messages share, and for the last larger buffer.
 */
export function viewsOfBackingMemory({ buffer: memory }: Uint8Array): Views {
  if (memory === poolViews?.memory) return poolViews;
  if (memory === lastViews?.memory) return lastViews;
  const views = { memory, view: new DataView(memory), bytes: new Uint8Array(memory) };
  if (views.bytes.length <= Buffer.poolSize) poolViews = views;
  else if (views.bytes.length <= MAX_CACHED_BYTES) lastViews = views;
  return views;
}

/** Reads a message with bounds checks. Its offsets are into `memory`, of which the message may be only a part. */
export class ByteReader {
  readonly memory: ArrayBuffer;
  readonly view: DataView;
  private readonly bytes: Uint8Array;
  private readonly start: number;
  private readonly end: number;
  private at: number;

  constructor(message: Uint8Array) {
    const aligned = message.byteOffset % 8 === 0 ? message : alignedCopy(message);
    const { memory, view, bytes } = viewsOfBackingMemory(aligned);
    this.memory = memory as ArrayBuffer;
    this.view = view;
    this.bytes = bytes;
    this.at = this.start = aligned.byteOffset;
    this.end = this.start + aligned.length;
  }

  get remaining(): number {
    return this.end - this.at;
  }

  /** Consumes `count` bytes and returns where they start. */
  claim(count: number): number {
    const { at } = this;
    if (count > this.end - at) throw this.tooShortFor(count);
    this.at = at + count;
    return at;
  }

  /** `alignment` is a power of two. */
  align(alignment: number): void {
    this.claim(-this.at & (alignment - 1));
  }

  count(): number {
    return this.view.getUint32(this.claim(4), true);
  }

  text(size = this.count()): string {
    const start = this.claim(size);
    if (size > MAX_SHORT_TEXT_LENGTH) return Buffer.from(this.memory, start, size).toString();
    const { bytes } = this;
    let hash = 0;
    for (let at = 0; at < size; at++) hash = (hash * 31 + bytes[start + at]!) & (TEXT_CACHE_SIZE - 1);
    const cached = textCache[hash]!;
    // The cache has a hit if every byte is ASCII and equals the cached text's.
    let matched = 0;
    while (
      matched < size &&
      bytes[start + matched]! < 0x80 &&
      bytes[start + matched] === cached.charCodeAt(matched)
    )
      matched++;
    if (matched === size && cached.length === size) return cached;
    return (textCache[hash] = Buffer.from(this.memory, start, size).toString());
  }

  private tooShortFor(count: number): DecodeError {
    return new DecodeError(
      `needs ${count} bytes at offset ${this.at - this.start}, and has ${this.remaining}`,
    );
  }
}
