import { deviceOf, type SdlMapping } from './mapping.js';

/** Lower ids are left to the built-in controllers and to users' own. */
const FIRST_IMPORTED_ID = 10_000;

export interface IdAssignment {
  /** The existing mappings and the imported ones, by controllerID. */
  mappings: Map<number, SdlMapping>;
  added: number;
  updated: number;
  unchanged: number;
}

/** The keys that match an imported mapping to an existing one, strictest first, since a device may have several. */
const MATCH_KEYS: ((mapping: SdlMapping) => string)[] = [
  ({ text }) => text,
  (mapping) => `${deviceOf(mapping)}\n${mapping.name}`,
  deviceOf,
];

function idsByKey(
  mappings: Map<number, SdlMapping>,
  keyOf: (mapping: SdlMapping) => string,
): Map<string, number[]> {
  const ids = new Map<string, number[]>();
  for (const [id, mapping] of mappings) {
    const key = keyOf(mapping);
    if (!ids.has(key)) ids.set(key, []);
    ids.get(key)!.push(id);
  }
  return ids;
}

/** A device that was imported before keeps its id. A new device gets the next id that is not `reserved`. */
export function assignIds(
  existing: ReadonlyMap<number, SdlMapping>,
  imported: SdlMapping[],
  reserved: ReadonlySet<number>,
): IdAssignment {
  const result: IdAssignment = { mappings: new Map(existing), added: 0, updated: 0, unchanged: 0 };
  const unclaimed = new Map(existing);
  let unmatched = imported;
  for (const keyOf of MATCH_KEYS) {
    const candidates = idsByKey(unclaimed, keyOf);
    const stillUnmatched: SdlMapping[] = [];
    for (const mapping of unmatched) {
      const id = candidates.get(keyOf(mapping))?.shift();
      if (id === undefined) {
        stillUnmatched.push(mapping);
        continue;
      }
      if (existing.get(id)!.text === mapping.text) result.unchanged++;
      else result.updated++;
      result.mappings.set(id, mapping);
      unclaimed.delete(id);
    }
    unmatched = stillUnmatched;
  }

  let nextId = [...existing.keys()].reduce((next, id) => Math.max(next, id + 1), FIRST_IMPORTED_ID);
  for (const mapping of unmatched) {
    while (reserved.has(nextId)) nextId++;
    result.mappings.set(nextId++, mapping);
    result.added++;
  }
  return result;
}
