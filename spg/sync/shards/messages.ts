import { Decoder, Encoder } from '@msgpack/msgpack';
import type { Message, Traffic } from './wire.generated.js';

export const Kind = {
  /** Versions of the chunks of one tile, with their bytes in `data`. */
  chunks: 0,
  /** A reader has these versions, and wants newer ones. */
  request: 1,
  /** The same, after a request that got no answer. */
  repeat: 2,
  /** The chunks of a region that changed after snapshot `since`, up to `upTo`. */
  manifest: 3,
  /** A reader has missed a manifest, and wants one from `since`. */
  gap: 4,
  /** Unicast: a reader of generation `upTo` has these versions. */
  ack: 5,
  /** From region `since`: it has taken `upTo` parcels, and `data` holds those of its own that are unconfirmed. */
  transfers: 6,
  /** A region, in `data`, on its move number `upTo`. */
  offer: 7,
  offerAck: 8,
} as const;

const pathKey = (root: string, path: string): string => [root, ...path].join('/');

/** A key's parts become the last tokens of a NATS subject. Only an inbox names a server. */
export const Key = {
  chunks: (path: string): string => pathKey('chunks', path),
  want: (path: string): string => pathKey('want', path),
  manifest: (region: number): string => `manifest/${region}`,
  region: (region: number): string => `region/${region}`,
  inbox: (server: number): string => `inbox/${server}`,
};

export type MessageDraft = Pick<Message, 'kind'> & Partial<Omit<Message, 'from'>>;

const NONE = new Uint32Array();

export function messageFrom(from: number, draft: MessageDraft): Message {
  return { from, region: 0, since: 0, upTo: 0, chunks: NONE, versions: NONE, data: [], ...draft };
}

/** The numbers, the lengths of the three arrays, and one byte that aligns the first. */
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
// A game's values are float32, and every other number is whole.
const [encoder, decoder] = [new Encoder({ forceFloat32: true }), new Decoder()];

/** Plain data as MessagePack, behind the version of its format. */
export function pack(value: unknown): Uint8Array {
  return encoder.encode([PACK_VERSION, value]);
}

export function unpack<T>(bytes: Uint8Array): T {
  const [version, value] = decoder.decode(bytes) as [number, T];
  if (version === PACK_VERSION) return value;
  throw new Error(`a server's state has version ${version}, and this release reads ${PACK_VERSION}`);
}
