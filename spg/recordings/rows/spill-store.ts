import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Bytes that have been put aside: themselves, or their place in the file. */
export type BlockHandle = Uint8Array | { offset: number; length: number };

/**
 * Keeps bytes in memory up to a limit, and the rest in a temporary file. That file loses its name as soon as it is
 * open, so the system frees it however this process ends.
 */
export class SpillStore {
  private descriptor: number | undefined;
  private fileBytes = 0;

  constructor(private memoryBytes: number) {}

  put(bytes: Uint8Array): BlockHandle {
    if (bytes.length <= this.memoryBytes) {
      this.memoryBytes -= bytes.length;
      return bytes;
    }
    try {
      writeFileSync(this.descriptor ?? this.open(), bytes);
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      const cause = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(code) ? 'the disk is full' : message;
      const remedy = 'Free some space, or set TMPDIR to a folder that has room.';
      throw new Error(`${tmpdir()}: cannot keep the recording's rows here: ${cause}. ${remedy}`, {
        cause: error,
      });
    }
    this.fileBytes += bytes.length;
    return { offset: this.fileBytes - bytes.length, length: bytes.length };
  }

  get(kept: BlockHandle): Uint8Array {
    if (!('offset' in kept)) return kept;
    const bytes = new Uint8Array(kept.length);
    for (let done = 0; done < bytes.length;) {
      const count = readSync(this.descriptor!, bytes, done, bytes.length - done, kept.offset + done);
      if (count === 0) throw new Error(`${tmpdir()}: a scratch file has been cut short. Try again.`);
      done += count;
    }
    return bytes;
  }

  free(kept: BlockHandle): void {
    if (!('offset' in kept)) this.memoryBytes += kept.length;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private open(): number {
    const path = join(tmpdir(), `aif-rows-${randomUUID()}`);
    this.descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    return this.descriptor;
  }
}
