/** Part of a file that has not yet been checked against the schema. */
export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The objects in a list. Anything else is left for the schema check to report. */
export function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

export function endsOf(link: JsonObject): JsonObject[] {
  return objectsIn([link['Output'], link['Input']]);
}

/** Moves a field, if it is there. */
export function rename(object: JsonObject, from: string, to: string): void {
  if (object[from] !== undefined) object[to] = object[from];
  delete object[from];
}
