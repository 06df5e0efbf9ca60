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

/**
 * Column names make up most of the strings in a message, and for text this short a call into Node's C++ costs
 * more than the work. So short ASCII is written by a loop, and read through a small cache.
 */
const SHORT_TEXT = 24;
const seenTexts = new Array<string>(1024).fill('');

/** A buffer that grows. Call `claim` first and read `buffer` or `view` after it, since growth replaces them. */
export class ByteWriter {
  buffer = Buffer.alloc(1024);
  view = new DataView(this.buffer.buffer);
  length = 0;

  /** Reserves `count` bytes and returns where they start. */
  claim(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.buffer.length) {
      const grown = Buffer.alloc(Math.max(this.length, this.buffer.length * 2));
      this.buffer.copy(grown, 0, 0, start);
      this.buffer = grown;
      this.view = new DataView(grown.buffer);
    }
    return start;
  }

  align(alignment: number): void {
    let at = this.claim(alignUp(this.length, alignment) - this.length);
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

export class ByteReader {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  /** The memory under `bytes`, and where in it they start. */
  readonly memory: ArrayBuffer;
  readonly base: number;
  offset = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes.byteOffset % 8 === 0 ? bytes : alignedCopy(bytes);
    this.memory = this.bytes.buffer as ArrayBuffer;
    this.base = this.bytes.byteOffset;
    this.view = new DataView(this.memory, this.base, bytes.length);
  }

  get remaining(): number {
    return this.bytes.length - this.offset;
  }

  /** Consumes `count` bytes and returns where they start. */
  claim(count: number): number {
    if (count > this.remaining) {
      throw new DecodeError(`needs ${count} bytes at offset ${this.offset}, and has ${this.remaining}`);
    }
    const start = this.offset;
    this.offset += count;
    return start;
  }

  align(alignment: number): void {
    this.claim(alignUp(this.offset, alignment) - this.offset);
  }

  count(): number {
    return this.view.getUint32(this.claim(4), true);
  }

  text(size = this.count()): string {
    const start = this.claim(size);
    if (size > SHORT_TEXT) return Buffer.from(this.memory, this.base + start, size).toString();
    const { bytes } = this;
    let hash = 0;
    for (let at = 0; at < size; at++) hash = (hash * 31 + bytes[start + at]!) % seenTexts.length;
    const seen = seenTexts[hash]!;
    let same = 0;
    while (same < size && bytes[start + same]! < 0x80 && bytes[start + same] === seen.charCodeAt(same))
      same++;
    if (same === size && seen.length === size) return seen;
    return (seenTexts[hash] = Buffer.from(this.memory, this.base + start, size).toString());
  }
}
