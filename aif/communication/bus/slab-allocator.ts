import { alignUp } from '../codec/bytes.js';

/** Node's own buffer pool serves anything smaller. */
const MIN_MESSAGE_BYTES = Buffer.poolSize / 2;
/**
 * A slab has room for `messages` messages, up to `maxBytes`. It is not used if fewer than `minMessages` would fit.
 */
const SLAB = { messages: 16, maxBytes: 1024 * 1024, minMessages: 4 };
/** Bytes left free around each message, for the NATS `PUB` line before it and the CRLF after it. */
const PADDING = { before: 256, after: 2 };
const CR = 0x0d;
const LF = 0x0a;

/** The message that was allocated last, until it is framed. */
let unframed: Uint8Array | undefined;

/**
 * Allocates one port's larger messages from slabs, because an allocation for each took a tenth of a hop's time.
 * Memory is never reused. A port releases its messages in order, so a slab that is still referenced holds few dead
 * ones.
 */
export class SlabAllocator {
  private slab = new ArrayBuffer(0) as ArrayBufferLike;
  private used = 0;

  /** As `Buffer.allocUnsafe`: it starts on an 8-byte boundary, and is not cleared. */
  allocate(size: number): Buffer {
    const paddedSize = alignUp(PADDING.before + size + PADDING.after, 8);
    if (size < MIN_MESSAGE_BYTES || paddedSize * SLAB.minMessages > SLAB.maxBytes)
      return Buffer.allocUnsafe(size);
    if (this.used + paddedSize > this.slab.byteLength) {
      this.slab = Buffer.allocUnsafeSlow(Math.min(paddedSize * SLAB.messages, SLAB.maxBytes)).buffer;
      this.used = 0;
    }
    const bytes = Buffer.from(this.slab, this.used + PADDING.before, size);
    this.used += paddedSize;
    unframed = bytes;
    return bytes;
  }
}

/**
 * Writes a NATS `PUB` command around `bytes`, with no copy, and returns it. This works only for the message that
 * was allocated last, and only once, because the command must not change until the socket has taken it. Otherwise
 * it returns undefined.
 */
export function frameInPlace(subject: string, bytes: Uint8Array): Uint8Array | undefined {
  if (bytes !== unframed) return undefined;
  unframed = undefined;
  const line = `PUB ${subject} ${bytes.length}\r\n`;
  const lineBytes = Buffer.byteLength(line);
  if (lineBytes > PADDING.before) return undefined;
  const frame = Buffer.from(
    bytes.buffer,
    bytes.byteOffset - lineBytes,
    lineBytes + bytes.length + PADDING.after,
  );
  frame.write(line);
  frame[frame.length - 2] = CR;
  frame[frame.length - 1] = LF;
  return frame;
}
