// The fields of a packet, little-endian and with no padding. It runs in a browser too.

/** Bytes that are not a packet. */
export class PacketError extends Error {
  override readonly name = 'PacketError';
}

/** Undefined if `read` finds that its bytes make no sense, which `onFault` is told. */
export function unlessMalformed<Result>(
  read: () => Result,
  onMalformed?: (why: string) => void,
): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof PacketError)) throw error;
    return void onMalformed?.(error.message);
  }
}

const SIZES = { Uint8: 1, Uint16: 2, Uint32: 4, Int32: 4, Float32: 4, Float64: 8 } as const;
type Kind = keyof typeof SIZES;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export class Writer {
  private buffer = new Uint8Array(256);
  private view = new DataView(this.buffer.buffer);
  private length = 0;

  number(kind: Kind, value: number): this {
    const at = this.claim(SIZES[kind]);
    this.view[`set${kind}`](at, value, true);
    return this;
  }

  bytes(bytes: Uint8Array): this {
    const at = this.claim(bytes.length);
    this.buffer.set(bytes, at);
    return this;
  }

  /** Its length in two bytes, and then UTF-8. */
  text(text: string): this {
    const bytes = encoder.encode(text);
    if (bytes.length > 0xffff) throw new RangeError(`a text of ${bytes.length} bytes does not fit a packet`);
    return this.number('Uint16', bytes.length).bytes(bytes);
  }

  json(value: unknown): this {
    return this.bytes(encoder.encode(JSON.stringify(value)));
  }

  finish(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  private claim(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.buffer.length) {
      const grown = new Uint8Array(2 * this.length);
      grown.set(this.buffer);
      [this.buffer, this.view] = [grown, new DataView(grown.buffer)];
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

  number(kind: Kind): number {
    return this.view[`get${kind}`](this.claim(SIZES[kind]), true);
  }

  /** A view, and no copy. */
  bytes(count = this.remaining): Uint8Array {
    return this.buffer.subarray(this.claim(count), this.offset);
  }

  text(count = this.number('Uint16')): string {
    const bytes = this.bytes(count);
    try {
      return decoder.decode(bytes);
    } catch (cause) {
      throw new PacketError('a text is not UTF-8', { cause });
    }
  }

  /** All that is left. */
  json(): unknown {
    const text = this.text(this.remaining);
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new PacketError('it is not JSON', { cause });
    }
  }

  /** Call it before making room for a count that the packet gives. */
  ensureRemaining(count: number): void {
    if (count > this.remaining) throw new PacketError('it ends too soon');
  }

  end(): void {
    if (this.remaining > 0) throw new PacketError('it goes on past its end');
  }

  private claim(count: number): number {
    this.ensureRemaining(count);
    return (this.offset += count) - count;
  }
}
