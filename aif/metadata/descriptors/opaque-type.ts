import type { WireType } from '../../communication/codec/wire-type.js';

/** What a link carries when neither of its ends gives a structure. */
export const ANY_JSON = { kind: 'json', schema: {} } as const satisfies WireType;

/** A type with a name and no structure. `ids` are its alternatives; with none, it may be anything. */
export type OpaqueType = typeof ANY_JSON & { ids: string[] };

export function opaqueType(ids: string[] = []): OpaqueType {
  return { ...ANY_JSON, ids };
}

export function isOpaque(type: WireType): type is OpaqueType {
  return 'ids' in type;
}

/** The separator of the ids in the text of an opaque type. */
export const ALTERNATIVE = ' or ';

/** MPAI's id of a data type, such as `OSD-TXO-V1.5`, or the address of its schema. */
const TYPE_ID = /^(\w+-\w+-V\d+(\.\d+)*|https?:\/\/\S+)$/;

/** Text written as a comment, which a published file leaves for an implementer to fill in. */
export function isPlaceholder(value: unknown): boolean {
  return typeof value === 'string' && /^\/\*.*\*\/$/s.test(value.trim());
}

/** The C type of a Zephyr channel, such as `mpai_message_t`. */
export function isMessageType(value: unknown): boolean {
  return typeof value === 'string' && /^mpai_\w+_t$/.test(value);
}

/** The opaque type that this text names in any shape of descriptor, if it names one. */
export function parseOpaque(text: string): OpaqueType | undefined {
  if (isMessageType(text) || isPlaceholder(text)) return opaqueType();
  const ids = text.split(ALTERNATIVE);
  return ids.every((id) => TYPE_ID.test(id)) ? opaqueType(ids) : undefined;
}
