import type { WireType } from '../communication/wire-type.js';

/** What a link carries when neither of its ends gives a structure. */
export const ANY_JSON = { kind: 'json', schema: {} } as const satisfies WireType;

/** A type with a name and no structure. `ids` are its alternatives; with none, it may be anything. */
export type OpaqueType = typeof ANY_JSON & { ids: string[] };

export function opaqueType(...ids: string[]): OpaqueType {
  return { ...ANY_JSON, ids };
}

export function isOpaque(type: WireType): type is OpaqueType {
  return 'ids' in type;
}
