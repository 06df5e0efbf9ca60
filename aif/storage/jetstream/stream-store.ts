import { randomBytes } from 'node:crypto';
import { PIECE_BYTES } from '../../access/resource.js';
import { createSerialQueue } from '../../platform/serial-queue.js';
import { keyInHex } from '../file-store.js';
import type { KeyValueStore } from '../storage.js';
import type { JetStream } from './jetstream.js';
import type { Stream } from './stream-names.js';
import { checkVersion } from './versions.js';

const VERSION = 1;
const [WHOLE, IN_PIECES] = [0, 1];
const NOTHING = new Uint8Array(0);
const READS_AT_ONCE = 32;
/** A reader starts again when a value is replaced under it. */
const MAX_READS = 20;

const pathOf = (key: string): string => `key.${keyInHex(key)}`;

/** The subjects of a value's pieces. A head is its version, its kind, and then the value or these as JSON. */
function piecesOf(head: Uint8Array | undefined): string[] {
  return head?.[1] === IN_PIECES ? (JSON.parse(Buffer.from(head.subarray(2)).toString()) as string[]) : [];
}

/**
 * Values in a stream. A large one is written in pieces and then its head, so a reader sees the old value or the new.
 * What is deleted is replaced by an empty message. Calls take effect in the order in which they were made.
 */
export class StreamStore implements KeyValueStore {
  private readonly enqueue = createSerialQueue();
  /** Of the key that was written last, which spares a read when it is written again. */
  private last: { path: string; pieces: string[] } | undefined;

  constructor(
    private readonly jetStream: JetStream,
    private readonly stream: Stream,
  ) {}

  put(key: string, given: Uint8Array | string): Promise<void> {
    const value = Buffer.from(given);
    return this.enqueue(async () => {
      if (value.length <= PIECE_BYTES)
        return this.replace(key, Buffer.concat([Uint8Array.of(VERSION, WHOLE), value]));
      // A key that is too long is refused before any piece is written.
      pathOf(key);
      const [id, pieces] = [randomBytes(8).toString('hex'), [] as string[]];
      for (let offset = 0; offset < value.length; offset += PIECE_BYTES) {
        pieces.push(`piece.${id}.${pieces.length}`);
        await this.jetStream.write(this.stream, pieces.at(-1)!, value.subarray(offset, offset + PIECE_BYTES));
      }
      await this.replace(
        key,
        Buffer.concat([Uint8Array.of(VERSION, IN_PIECES), Buffer.from(JSON.stringify(pieces))]),
      );
    });
  }

  get(key: string): Promise<Uint8Array | undefined> {
    return this.enqueue(async () => {
      for (let reads = 0; reads < MAX_READS; reads++) {
        const head = await this.headOf(key);
        const paths = piecesOf(head);
        if (paths.length === 0) return head && Buffer.from(head.subarray(2));
        const pieces: (Uint8Array | undefined)[] = [];
        for (const path of paths) pieces.push(await this.read(path));
        if (pieces.every((piece) => piece !== undefined)) return Buffer.concat(pieces);
      }
      throw new Error(`the value of "${key}" kept changing while it was read`);
    });
  }

  list(prefix = ''): Promise<string[]> {
    return this.enqueue(async () => {
      const all = (await this.jetStream.list(this.stream, 'key')).map((hex) =>
        Buffer.from(hex, 'hex').toString(),
      );
      const [candidates, keys] = [all.filter((key) => key.startsWith(prefix)), [] as string[]];
      while (candidates.length > 0) {
        const check = async (key: string): Promise<unknown> =>
          (await this.read(pathOf(key))) && keys.push(key);
        await Promise.all(candidates.splice(0, READS_AT_ONCE).map(check));
      }
      return keys.sort();
    });
  }

  delete(key: string): Promise<void> {
    return this.enqueue(() => this.replace(key, NOTHING));
  }

  private async read(path: string): Promise<Uint8Array | undefined> {
    const bytes = await this.jetStream.read(this.stream, path);
    return bytes?.length ? bytes : undefined;
  }

  private async headOf(key: string): Promise<Uint8Array | undefined> {
    const head = await this.read(pathOf(key));
    if (head) checkVersion(`the value of "${key}" in the stream ${this.stream.name}`, head[0], VERSION);
    return head;
  }

  private async replace(key: string, head: Uint8Array): Promise<void> {
    const path = pathOf(key);
    const stale = this.last?.path === path ? this.last.pieces : piecesOf(await this.headOf(key));
    await this.jetStream.write(this.stream, path, head);
    this.last = { path, pieces: piecesOf(head) };
    for (const piece of stale) await this.jetStream.write(this.stream, piece, NOTHING);
  }
}
