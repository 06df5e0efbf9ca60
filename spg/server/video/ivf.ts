const FILE_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 12;

/**
 * Splits an IVF video stream into frames. Each starts with its length, so it can be passed on before the next arrives.
 */
export class IvfReader {
  private unread: Buffer = Buffer.alloc(0);
  private toSkip = FILE_HEADER_BYTES;

  add(chunk: Buffer): Buffer[] {
    const skipped = Math.min(this.toSkip, chunk.length);
    this.toSkip -= skipped;
    this.unread = Buffer.concat([this.unread, chunk.subarray(skipped)]);
    const frames = [];
    while (this.unread.length >= FRAME_HEADER_BYTES) {
      const end = FRAME_HEADER_BYTES + this.unread.readUInt32LE(0);
      if (end > this.unread.length) break;
      frames.push(this.unread.subarray(FRAME_HEADER_BYTES, end));
      this.unread = this.unread.subarray(end);
    }
    return frames;
  }
}
