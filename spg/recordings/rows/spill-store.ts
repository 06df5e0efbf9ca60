import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A stored block: either the bytes themselves, or their position in the temporary file. */
export type BlockHandle = Uint8Array | { offset: number; length: number };

/**
 * Keeps blocks of bytes in memory up to a limit, and spills the rest to a temporary file. The file is unlinked as
 * soon as it is open, so the operating system frees it however this process ends.
 */
export class SpillStore {
  private descriptor: number | undefined;
  private fileBytes = 0;

  constructor(private freeMemoryBytes: number) {}

  put(bytes: Uint8Array): BlockHandle {
    if (bytes.length <= this.freeMemoryBytes) {
      this.freeMemoryBytes -= bytes.length;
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

  get(handle: BlockHandle): Uint8Array {
    if (!('offset' in handle)) return handle;
    const bytes = new Uint8Array(handle.length);
    for (let bytesRead = 0; bytesRead < bytes.length;) {
      const count = readSync(
        this.descriptor!,
        bytes,
        bytesRead,
        bytes.length - bytesRead,
        handle.offset + bytesRead,
      );
      if (count === 0) throw new Error(`${tmpdir()}: a scratch file has been cut short. Try again.`);
      bytesRead += count;
    }
    return bytes;
  }

  free(handle: BlockHandle): void {
    if (!('offset' in handle)) this.freeMemoryBytes += handle.length;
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
