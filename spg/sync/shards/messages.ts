// The messages between servers. They all have one type, whose fields mean what `Kind` says.
import { Decoder, Encoder } from '@msgpack/msgpack';
import type { Message, Traffic } from './wire.generated.js';

export const Kind = {
  /** Versions of the chunks of one tile, with their bytes in `data`. */
  chunks: 0,
  /** A reader has these versions of these chunks, and requests newer ones. */
  request: 1,
  /** The same request again, after it got no answer. */
  repeat: 2,
  /** The chunks of a region that changed after snapshot `since`, up to `upTo`. */
  manifest: 3,
  /** A reader has missed a manifest, and requests one that starts at `since`. */
  gap: 4,
  /** In unicast, a reader acknowledges these versions. `upTo` is its generation. */
  ack: 5,
  /**
   * The reliable channel from region `since`. It acknowledges `upTo` transfers, and `data` holds its own
   * unacknowledged ones.
   */
  transfers: 6,
  /** An ownership transfer: `data` holds a region, which is making its move number `upTo`. */
  offer: 7,
  /** The new owner acknowledges that move. */
  offerAck: 8,
} as const;

const pathKey = (root: string, path: string): string => [root, ...path].join('/');

/**
 * The keys that messages are published under. A key's parts become the last tokens of a NATS subject. Only an
 * inbox names a server, so a region can move without its readers knowing.
 */
export const Key = {
  /** A tile's readers select it, as the fewest quadtree nodes that cover what they read. */
  chunks: (path: string): string => pathKey('chunks', path),
  /** Requests for a tile's chunks. Its owner selects it. */
  want: (path: string): string => pathKey('want', path),
  /** The region's readers select it. */
  manifest: (region: number): string => `manifest/${region}`,
  /** The region's owner selects it. */
  region: (region: number): string => `region/${region}`,
  /** It carries unicast, the answers to repeated requests, and regions that move. */
  inbox: (server: number): string => `inbox/${server}`,
};

export type MessageDraft = Pick<Message, 'kind'> & Partial<Omit<Message, 'from'>>;

const NONE = new Uint32Array();

export function messageFrom(from: number, draft: MessageDraft): Message {
  return { from, region: 0, since: 0, upTo: 0, chunks: NONE, versions: NONE, data: [], ...draft };
}

/** The bytes of the numeric fields, of the three arrays' lengths, and one that aligns the first array. */
const FIXED_BYTES = 24;

/** The size of a message as the runtime encodes it, without its envelope. */
export function wireBytes({ chunks, versions, data }: Message): number {
  return data.reduce(
    (sum, { length }) => sum + 4 + length,
    FIXED_BYTES + chunks.byteLength + versions.byteLength,
  );
}

export function countTraffic(traffic: Traffic, message: Message): void {
  traffic.messages++;
  traffic.bytes += wireBytes(message);
}

const PACK_VERSION = 1;
// Float32 loses nothing: a game's values are float32, and every other number is whole.
const encoder = new Encoder({ forceFloat32: true });
const decoder = new Decoder();

/** Encodes plain data as MessagePack, together with the format's version. */
export function pack(value: unknown): Uint8Array {
  return encoder.encode([PACK_VERSION, value]);
}

export function unpack<T>(bytes: Uint8Array): T {
  const [version, value] = decoder.decode(bytes) as [number, T];
  if (version === PACK_VERSION) return value;
  throw new Error(`a server's state has version ${version}, and this release reads ${PACK_VERSION}`);
}
