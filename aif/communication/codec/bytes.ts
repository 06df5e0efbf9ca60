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
 * work. So short ASCII is written by a loop, and read through a small two-way cache.
 */
const MAX_SHORT_TEXT_LENGTH = 24;
const TEXT_CACHE_SIZE = 4096;
const textCache = new Array<string>(TEXT_CACHE_SIZE).fill('');

/** V8 keeps one copy of each property name, and compares such strings by address, as it does those in the source. */
function intern(text: string): string {
  return Object.keys({ [text]: true })[0]!;
}

/**
 * A slab is over `maxBytes` long only to hold one message. Larger slabs come from the system and not from malloc's own
 * free memory, and their page faults cost more than the allocations that they save.
 */
const SLAB = { minBytes: Buffer.poolSize, maxBytes: 120 * 1024, headroom: 1.125 };

/**
 * Writes messages one after another into slabs, because an allocation and a copy for each took a tenth of a hop's time.
 * The memory of a message that is kept is never reused. A port releases its messages in order, so a slab that is still
 * referenced holds few dead ones.
 *
 * Call `claim` first and read `buffer` or `view` after it, since a message that outgrows its slab moves to a new one.
 */
export class ByteWriter {
  buffer: Buffer = Buffer.alloc(0);
  private memory = this.buffer.buffer as ArrayBuffer;
  view = new DataView(this.memory);
  /** Where the current message starts, which is on an 8-byte boundary, and where it ends so far. */
  start = 0;
  private end = 0;
  private capacity = 0;
  private lastKeptBytes = 0;
  private readonly typedViews = new Map<NumberFormat, Uint8Array>();

  constructor(private readonly messagesPerSlab = 1) {}

  /** Begins a message. It overwrites the one before, unless that was kept. */
  begin(): void {
    this.end = this.start;
  }

  /** Reserves `count` bytes and returns where they start. They are not cleared. */
  claim(count: number): number {
    if (this.end + count > this.capacity) this.moveToNewSlab(count);
    const at = this.end;
    this.end = at + count;
    return at;
  }

  /** A view of the current message, without its first `skipped` bytes. */
  written(skipped = 0): Uint8Array {
    return new Uint8Array(this.memory, this.start + skipped, this.end - this.start - skipped);
  }

  /** Returns the current message, which then stays as it is. */
  keep(): Uint8Array {
    const bytes = this.written();
    this.lastKeptBytes = bytes.length;
    this.start = this.end = alignUp(this.end, 8);
    return bytes;
  }

  /** The whole buffer as an array of this format. It is cached, so that a write allocates nothing. */
  viewAs(format: NumberFormat): Pick<Uint8Array, 'set'> {
    let view = this.typedViews.get(format);
    if (!view) {
      view = new format.array(this.memory, 0, this.capacity / format.size) as Uint8Array;
      this.typedViews.set(format, view);
    }
    return view;
  }

  /** `alignment` is a power of two. */
  align(alignment: number): void {
    let at = this.claim(-this.end & (alignment - 1));
    while (at < this.end) this.buffer[at++] = 0;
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
    this.bareText(value, size);
  }

  /** Writes text with no length before it. */
  bareText(value: string, size = Buffer.byteLength(value)): void {
    const at = this.claim(size);
    this.buffer.write(value, at);
  }

  private moveToNewSlab(moreBytes: number): void {
    const { start, end, lastKeptBytes } = this;
    const neededBytes = end - start + moreBytes;
    const messageBytes = lastKeptBytes * SLAB.headroom;
    // A message that is larger than the last one may go on growing.
    const leastBytes = neededBytes > messageBytes ? neededBytes + (end - start) : messageBytes;
    const wantedBytes =
      messageBytes * Math.min(this.messagesPerSlab, Math.floor(SLAB.maxBytes / messageBytes));
    this.capacity = alignUp(Math.max(leastBytes, wantedBytes, SLAB.minBytes), 8);
    const slab = Buffer.allocUnsafeSlow(this.capacity);
    this.end = this.buffer.copy(slab, 0, start, end);
    this.start = 0;
    this.buffer = slab;
    this.memory = slab.buffer;
    this.view = new DataView(this.memory);
    this.typedViews.clear();
  }

  /** Writes nothing and returns false if the text is not all ASCII. */
  private tryWriteAscii(value: string): boolean {
    const start = this.claim(4 + value.length);
    for (let at = 0; at < value.length; at++) {
      const code = value.charCodeAt(at);
      if (code > 0x7f) {
        this.end = start;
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
    let hash = size;
    for (let at = 0; at < size; at++) hash = (Math.imul(hash, 31) + bytes[start + at]!) | 0;
    const slot = hash & (TEXT_CACHE_SIZE - 2);
    if (this.isText(textCache[slot]!, start, size)) return textCache[slot]!;
    if (this.isText(textCache[slot + 1]!, start, size)) return textCache[slot + 1]!;
    textCache[slot + 1] = textCache[slot]!;
    return (textCache[slot] = intern(Buffer.from(this.memory, start, size).toString()));
  }

  /** Whether these bytes are all ASCII, and spell the text. */
  private isText(text: string, start: number, size: number): boolean {
    if (text.length !== size) return false;
    const { bytes } = this;
    for (let at = 0; at < size; at++) {
      const byte = bytes[start + at]!;
      if (byte > 0x7f || byte !== text.charCodeAt(at)) return false;
    }
    return true;
  }

  private tooShortFor(count: number): DecodeError {
    return new DecodeError(
      `needs ${count} bytes at offset ${this.at - this.start}, and has ${this.remaining}`,
    );
  }
}
