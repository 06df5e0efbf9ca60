import { alignUp } from '../codec/bytes.js';

/** Node's own buffer pool serves anything smaller. */
const MIN_MESSAGE_BYTES = Buffer.poolSize / 2;
/**
 * A slab has room for `messages` messages, up to `maxBytes`. It is not used if fewer than `minMessages` would fit.
 */
const SLAB = { messages: 16, maxBytes: 1024 * 1024, minMessages: 4 };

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
    const paddedSize = alignUp(size, 8);
    if (size < MIN_MESSAGE_BYTES || paddedSize * SLAB.minMessages > SLAB.maxBytes)
      return Buffer.allocUnsafe(size);
    if (this.used + paddedSize > this.slab.byteLength) {
      this.slab = Buffer.allocUnsafeSlow(Math.min(paddedSize * SLAB.messages, SLAB.maxBytes)).buffer;
      this.used = 0;
    }
    const bytes = Buffer.from(this.slab, this.used, size);
    this.used += paddedSize;
    return bytes;
  }
}
