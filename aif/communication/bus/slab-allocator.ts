import { alignUp } from '../codec/bytes.js';

/** Node's own pool serves what is under half its size. */
const SMALLEST_BYTES = Buffer.poolSize / 2;
const SLAB = { messages: 16, mostBytes: 1024 * 1024, fewestMessages: 4 };
/** Left free around each message, for the broker's line about it and the line break after it. */
const ROOM = { before: 256, after: 2 };

/** The message that was allocated last, until it is framed. */
let unframed: Uint8Array | undefined;

/**
 * Memory for one port's larger messages, which are cut from slabs, since an allocation for each was a tenth of a hop.
 * Nothing is used twice. A port lets go of its messages in order, so one that is kept holds few dead ones.
 */
export class SlabAllocator {
  private slab = new ArrayBuffer(0) as ArrayBufferLike;
  private used = 0;

  /** As `Buffer.allocUnsafe`: it starts on an 8-byte boundary, and is not cleared. */
  allocate(size: number): Buffer {
    const share = alignUp(ROOM.before + size + ROOM.after, 8);
    if (size < SMALLEST_BYTES || share * SLAB.fewestMessages > SLAB.mostBytes)
      return Buffer.allocUnsafe(size);
    if (this.used + share > this.slab.byteLength) {
      this.slab = Buffer.allocUnsafeSlow(Math.min(share * SLAB.messages, SLAB.mostBytes)).buffer;
      this.used = 0;
    }
    const bytes = Buffer.from(this.slab, this.used + ROOM.before, size);
    this.used += share;
    unframed = bytes;
    return bytes;
  }
}

/**
 * The NATS command that publishes `bytes`, written around them with no copy. Only for the newest message of a slab,
 * and only once, since the command must stay as it is until the socket has taken it.
 */
export function frameInPlace(subject: string, bytes: Uint8Array): Uint8Array | undefined {
  if (bytes !== unframed) return undefined;
  unframed = undefined;
  const line = `PUB ${subject} ${bytes.length}\r\n`;
  const lineBytes = Buffer.byteLength(line);
  if (lineBytes > ROOM.before) return undefined;
  const frame = Buffer.from(
    bytes.buffer,
    bytes.byteOffset - lineBytes,
    lineBytes + bytes.length + ROOM.after,
  );
  frame.write(line);
  frame[frame.length - 2] = 0x0d;
  frame[frame.length - 1] = 0x0a;
  return frame;
}
