import { createHash } from 'node:crypto';

const EMPTY = new Uint8Array();

/**
 * One server's copy of the chunks, both its own and its replicas. A chunk's version is the number of the
 * snapshot that found it changed, so the version keeps rising whoever owns the chunk. Version 0 is empty.
 */
export class ChunkStore {
  readonly versions: Uint32Array;
  readonly contents: Uint8Array[];
  private readonly digests: (number | undefined)[] = [];

  constructor(chunks: number) {
    this.versions = new Uint32Array(chunks);
    this.contents = Array.from({ length: chunks }, () => EMPTY);
  }

  /** Stores the content if its version is newer, and returns whether it was. */
  put(chunk: number, version: number, content: Uint8Array): boolean {
    if (version <= this.versions[chunk]!) return false;
    this.versions[chunk] = version;
    this.contents[chunk] = content;
    this.digests[chunk] = undefined;
    return true;
  }

  /** The first 48 bits of the SHA-256 of the chunk's content. */
  digest(chunk: number): number {
    return (this.digests[chunk] ??= createHash('sha256')
      .update(this.contents[chunk]!)
      .digest()
      .readUIntBE(0, 6));
  }
}
