import { createCipheriv } from 'node:crypto';
import { PIECE_BYTES } from '../../access/resource.js';
import { sha256 } from '../../platform/hash.js';
import type { JetStream } from './jetstream.js';
import type { Stream } from './stream-names.js';
import { checkVersion } from './versions.js';

const VERSION = 1;

/** The path below which a file's pieces lie. It is derived from the hash, and does not reveal it. */
function filePath(hash: string, version: number | '*' = VERSION): string {
  return `${version}.${sha256(`name ${hash}`)}`;
}

function piecePath(hash: string, offset: number, version?: '*'): string {
  return `${filePath(hash, version)}.${offset / PIECE_BYTES}`;
}

/**
 * Encrypts or decrypts a piece, which is one operation in counter mode. The reader authenticates the file by
 * its hash.
 */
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

  /** Stores a file, skipping the pieces that are stored already. `read` returns the piece at an offset. */
  async upload(hash: string, size: number, read: (offset: number) => Promise<Uint8Array>): Promise<void> {
    const storedPieces = new Set(await this.jetStream.list(this.stream, filePath(hash)));
    for (let offset = 0; offset < size; offset += PIECE_BYTES) {
      if (storedPieces.has(String(offset / PIECE_BYTES))) continue;
      await this.jetStream.write(
        this.stream,
        piecePath(hash, offset),
        cipher(hash, offset, await read(offset)),
      );
    }
  }

  async read(hash: string, offset: number): Promise<Uint8Array> {
    const start = offset - (offset % PIECE_BYTES);
    const piece = await this.jetStream.read(this.stream, piecePath(hash, start));
    if (piece) return cipher(hash, start, piece).subarray(offset - start);
    const otherVersion = await this.jetStream.find(this.stream, piecePath(hash, start, '*'));
    if (otherVersion)
      checkVersion(`a file in the stream ${this.stream.name}`, parseInt(otherVersion), VERSION);
    throw new Error(`Access serves no file with the hash ${hash}`);
  }
}
