import { createCipheriv } from 'node:crypto';
import { PIECE_BYTES } from '../../access/resource.js';
import { sha256 } from '../../platform/hash.js';
import type { JetStream } from './jetstream.js';
import type { Stream } from './stream-names.js';
import { checkVersion } from './versions.js';

const VERSION = 1;

function pathOf(hash: string, offset: number, version: number | '*' = VERSION): string {
  return `${version}.${sha256(`name ${hash}`)}.${offset / PIECE_BYTES}`;
}

/** Counter mode undoes itself. Whoever reads a file checks it against its hash. */
function cipher(hash: string, offset: number, bytes: Uint8Array): Uint8Array {
  const counter = Buffer.alloc(16);
  counter.writeUInt32BE(offset / PIECE_BYTES);
  return createCipheriv('aes-256-ctr', Buffer.from(sha256(`key ${hash}`), 'hex'), counter).update(bytes);
}

/**
 * The files that Access serves, in one stream that every worker may read. Each is named and encrypted by its own
 * hash, so a worker can read only those that its plan lists.
 */
export class StreamFiles {
  constructor(
    private readonly jetStream: JetStream,
    private readonly stream: Stream,
  ) {}

  /** `read` gives the piece at an offset. Pieces that are there already are left. */
  async upload(hash: string, size: number, read: (offset: number) => Promise<Uint8Array>): Promise<void> {
    const there = new Set(await this.jetStream.list(this.stream, pathOf(hash, 0).slice(0, -'.0'.length)));
    for (let offset = 0; offset < size; offset += PIECE_BYTES) {
      if (there.has(String(offset / PIECE_BYTES))) continue;
      await this.jetStream.write(this.stream, pathOf(hash, offset), cipher(hash, offset, await read(offset)));
    }
  }

  async read(hash: string, offset: number): Promise<Uint8Array> {
    const start = offset - (offset % PIECE_BYTES);
    const piece = await this.jetStream.read(this.stream, pathOf(hash, start));
    if (piece) return cipher(hash, start, piece).subarray(offset - start);
    const other = await this.jetStream.find(this.stream, pathOf(hash, start, '*'));
    if (other) checkVersion(`a file in the stream ${this.stream.name}`, parseInt(other), VERSION);
    throw new Error(`Access serves no file with the hash ${hash}`);
  }
}
