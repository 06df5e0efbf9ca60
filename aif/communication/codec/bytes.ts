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

/** A private copy that starts on an 8-byte boundary (as all of Node's pool does), so any view fits over it. */
export function alignedCopy(bytes: Uint8Array): Buffer {
  const copy = Buffer.allocUnsafe(bytes.byteLength);
  copy.set(bytes);
  return copy;
}

/** The most that may lie around a message for it to keep the memory that it came in: the broker's line about it. */
const FRAMING_BYTES = 512;

/**
 * As `alignedCopy`, but a large message that has a socket's buffer to itself is moved within that, which saves an
 * allocation. It may write over the seven bytes before it, which are the end of the broker's line.
 */
export function alignInPlace(bytes: Uint8Array): Uint8Array {
  const { length } = bytes;
  if (length <= Buffer.poolSize || bytes.buffer.byteLength > length + FRAMING_BYTES)
    return alignedCopy(bytes);
  const { buffer, byteOffset } = bytes;
  const start = byteOffset - (byteOffset % 8);
  if (start < byteOffset) new Uint8Array(buffer).copyWithin(start, byteOffset, byteOffset + length);
  return Buffer.from(buffer, start, length);
}

/**
 * Column names make up most of the strings in a message, and for text this short a call into Node's C++ costs
 * more than the work. So short ASCII is written by a loop, and read through a small cache.
 */
const SHORT_TEXT = 24;
const SEEN_TEXTS = 1024;
const seenTexts = new Array<string>(SEEN_TEXTS).fill('');

/** A buffer that grows. Call `claim` first and read `buffer` or `view` after it, since growth replaces them. */
export class ByteWriter {
  buffer = Buffer.alloc(1024);
  private memory = this.buffer.buffer;
  view = new DataView(this.memory);
  length = 0;

  /** Reserves `count` bytes and returns where they start. */
  claim(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.buffer.length) this.grow(start);
    return start;
  }

  /** What has been written. It lasts until the next write. */
  written(): Uint8Array {
    return new Uint8Array(this.memory, 0, this.length);
  }

  /** `alignment` is a power of two. */
  align(alignment: number): void {
    let at = this.claim(-this.length & (alignment - 1));
    while (at < this.length) this.buffer[at++] = 0;
  }

  count(value: number): void {
    const at = this.claim(4);
    this.view.setUint32(at, value, true);
  }

  text(value: string): void {
    if (value.length <= SHORT_TEXT && this.shortAscii(value)) return;
    const size = Buffer.byteLength(value);
    this.count(size);
    const at = this.claim(size);
    this.buffer.write(value, at);
  }

  private grow(kept: number): void {
    const grown = Buffer.alloc(Math.max(this.length, this.buffer.length * 2));
    this.buffer.copy(grown, 0, 0, kept);
    this.buffer = grown;
    this.memory = grown.buffer;
    this.view = new DataView(this.memory);
  }

  private shortAscii(value: string): boolean {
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

let pooled: Views | undefined;

/** Views over all of the memory under `bytes`. Small messages share Node's pool, and making its views for each cost more than reading them. */
export function viewsOfBackingMemory({ buffer: memory }: Uint8Array): Views {
  if (memory === pooled?.memory) return pooled;
  const views = { memory, view: new DataView(memory), bytes: new Uint8Array(memory) };
  if (views.bytes.length <= Buffer.poolSize) pooled = views;
  return views;
}

/** Its positions are in the whole of `memory`, of which the message may be a part. */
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
    if (size > SHORT_TEXT) return Buffer.from(this.memory, start, size).toString();
    const { bytes } = this;
    let hash = 0;
    for (let at = 0; at < size; at++) hash = (hash * 31 + bytes[start + at]!) & (SEEN_TEXTS - 1);
    const seen = seenTexts[hash]!;
    let same = 0;
    while (same < size && bytes[start + same]! < 0x80 && bytes[start + same] === seen.charCodeAt(same))
      same++;
    if (same === size && seen.length === size) return seen;
    return (seenTexts[hash] = Buffer.from(this.memory, start, size).toString());
  }

  private tooShortFor(count: number): DecodeError {
    return new DecodeError(
      `needs ${count} bytes at offset ${this.at - this.start}, and has ${this.remaining}`,
    );
  }
}
