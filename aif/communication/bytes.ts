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
    const size = Buffer.byteLength(value);
    this.count(size);
    const at = this.claim(size);
    this.buffer.write(value, at);
  }
}

export class ByteReader {
  readonly buffer: Buffer;
  readonly view: DataView;
  offset = 0;

  constructor(bytes: Uint8Array) {
    this.buffer = bytes.byteOffset % 8 === 0 ? asBuffer(bytes) : alignedCopy(bytes);
    this.view = new DataView(this.buffer.buffer, this.buffer.byteOffset, this.buffer.length);
  }

  get remaining(): number {
    return this.buffer.length - this.offset;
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

  text(): string {
    const start = this.claim(this.count());
    return this.buffer.toString('utf8', start, this.offset);
  }
}
