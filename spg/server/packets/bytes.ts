// Reads and writes the fields of a packet, little-endian and with no padding. It runs in a browser too.

/** The bytes are not a valid packet. */
export class PacketError extends Error {
  override readonly name = 'PacketError';
}

/** Returns what `read` returns. If that throws a `PacketError`, it reports the message and returns undefined. */
export function unlessMalformed<Result>(
  read: () => Result,
  onMalformed?: (reason: string) => void,
): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof PacketError)) throw error;
    return void onMalformed?.(error.message);
  }
}

const SIZES = { Uint8: 1, Uint16: 2, Uint32: 4, Int32: 4, Float32: 4, Float64: 8 } as const;
type NumberKind = keyof typeof SIZES;

const SHORT_ASCII = /^[ -~]{0,32}$/;
const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export class Writer {
  private buffer = new Uint8Array(256);
  private view = new DataView(this.buffer.buffer);
  /** How many bytes have been written. */
  length = 0;

  number(kind: NumberKind, value: number): this {
    const at = this.advance(SIZES[kind]);
    this.view[`set${kind}`](at, value, true);
    return this;
  }

  /** This and the next three are several times as fast as `number`, for what is written for each client and tick. */
  uint8(value: number): this {
    const at = this.advance(1);
    this.buffer[at] = value;
    return this;
  }

  uint16(value: number): this {
    const at = this.advance(2);
    this.view.setUint16(at, value, true);
    return this;
  }

  /** A negative value is written in two's complement. */
  uint32(value: number): this {
    const at = this.advance(4);
    this.view.setUint32(at, value, true);
    return this;
  }

  float32(value: number): this {
    const at = this.advance(4);
    this.view.setFloat32(at, value, true);
    return this;
  }

  /** Writes a mask of `count` clear bits, padded to whole bytes, and returns its offset for `setBit`. */
  mask(count: number): number {
    const offset = this.advance((count + 7) >> 3);
    for (let at = offset; at < this.length; at++) this.buffer[at] = 0;
    return offset;
  }

  setBit(maskOffset: number, bit: number): void {
    this.buffer[maskOffset + (bit >> 3)]! |= 1 << (bit & 7);
  }

  /** Discards all but the first `length` bytes. What `finish` has returned is then overwritten. */
  rewind(length: number): this {
    this.length = length;
    return this;
  }

  bytes(bytes: Uint8Array): this {
    const at = this.advance(bytes.length);
    this.buffer.set(bytes, at);
    return this;
  }

  /** Writes the length in two bytes, and then the text in UTF-8. */
  text(text: string): this {
    // For a short name, this is much quicker than the encoder.
    if (SHORT_ASCII.test(text)) {
      this.uint16(text.length);
      for (let at = 0; at < text.length; at++) this.uint8(text.charCodeAt(at));
      return this;
    }
    const bytes = encoder.encode(text);
    if (bytes.length > 0xffff) throw new RangeError(`a text of ${bytes.length} bytes does not fit a packet`);
    return this.uint16(bytes.length).bytes(bytes);
  }

  json(value: unknown): this {
    return this.bytes(encoder.encode(JSON.stringify(value)));
  }

  finish(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  private advance(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.buffer.length) {
      const grown = new Uint8Array(2 * this.length);
      grown.set(this.buffer);
      this.buffer = grown;
      this.view = new DataView(grown.buffer);
    }
    return start;
  }
}

export class Reader {
  private readonly view: DataView;
  private offset = 0;

  constructor(private readonly buffer: Uint8Array) {
    this.view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }

  get remaining(): number {
    return this.buffer.length - this.offset;
  }

  number(kind: NumberKind): number {
    return this.view[`get${kind}`](this.advance(SIZES[kind]), true);
  }

  /** Returns a view of the packet, and not a copy. */
  bytes(count = this.remaining): Uint8Array {
    return this.buffer.subarray(this.advance(count), this.offset);
  }

  text(count = this.number('Uint16')): string {
    const bytes = this.bytes(count);
    try {
      return decoder.decode(bytes);
    } catch (cause) {
      throw new PacketError('a text is not UTF-8', { cause });
    }
  }

  /** Parses the rest of the packet. */
  json(): unknown {
    const text = this.text(this.remaining);
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new PacketError('it is not JSON', { cause });
    }
  }

  /** Call it before allocating for a count that the packet gives, so that a false count cannot exhaust memory. */
  ensureRemaining(count: number): void {
    if (count > this.remaining) throw new PacketError('it ends too soon');
  }

  end(): void {
    if (this.remaining > 0) throw new PacketError('it goes on past its end');
  }

  private advance(count: number): number {
    this.ensureRemaining(count);
    const start = this.offset;
    this.offset += count;
    return start;
  }
}
