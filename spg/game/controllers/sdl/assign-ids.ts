import { deviceOf, type SdlMapping } from './mapping.js';

/** Lower ids are left to the built-in controllers and to users' own. */
const FIRST_IMPORTED_ID = 10_000;

export interface IdAssignment {
  /** By controllerID: all that was there before, and all that was given. */
  mappings: Map<number, SdlMapping>;
  added: number;
  updated: number;
  unchanged: number;
}

/** From the closest likeness to the loosest, since a table may have several mappings for one device. */
const LIKENESSES: ((mapping: SdlMapping) => string)[] = [
  ({ text }) => text,
  (mapping) => `${deviceOf(mapping)}\n${mapping.name}`,
  deviceOf,
];

/** A device that was there before keeps its id. A new one gets the next that is not `taken`. */
export function assignIds(
  before: ReadonlyMap<number, SdlMapping>,
  given: SdlMapping[],
  taken: ReadonlySet<number>,
): IdAssignment {
  const result: IdAssignment = { mappings: new Map(before), added: 0, updated: 0, unchanged: 0 };
  const unclaimed = new Map(before);
  let rest = given;
  for (const likenessOf of LIKENESSES) {
    const ids = new Map<string, number[]>();
    for (const [id, mapping] of unclaimed) {
      const likeness = likenessOf(mapping);
      if (!ids.get(likeness)?.push(id)) ids.set(likeness, [id]);
    }
    rest = rest.filter((mapping) => {
      const id = ids.get(likenessOf(mapping))?.shift();
      if (id === undefined) return true;
      result[before.get(id)!.text === mapping.text ? 'unchanged' : 'updated']++;
      result.mappings.set(id, mapping);
      unclaimed.delete(id);
      return false;
    });
  }
  let id = [...before.keys()].reduce((highest, each) => Math.max(highest, each), FIRST_IMPORTED_ID - 1);
  for (const mapping of rest) {
    do id++;
    while (taken.has(id));
    result.mappings.set(id, mapping);
  }
  return { ...result, added: rest.length };
}
