import { isPlaceholder } from '../descriptors/opaque-type.js';
import { isObject } from './json-object.js';

/**
 * The name by which a composite refers to an AIM. It accepts any value, since it also runs on unchecked JSON files.
 */
export function identifierName(identifier: unknown): string | undefined {
  if (!isObject(identifier)) return undefined;
  const { AIM, Name, AIW } = isObject(identifier['Specification']) ? identifier['Specification'] : {};
  const first = [identifier['AIMName'], identifier['AIM'], AIM, Name, AIW]
    .map((name) => (isObject(name) ? name['const'] : name))
    .find((name): name is string => typeof name === 'string' && name !== '');
  // If the AIM's name is a placeholder, do not fall back to the name of its workflow or its standard.
  return isPlaceholder(first) ? undefined : first;
}

/** Converts an identifier to the classic form. One that is already classic is left for the schema to check. */
export function classicIdentifier(identifier: unknown): unknown {
  if (!isObject(identifier)) return identifier;
  const { Specification, AIMName, AIM } = identifier;
  const hasConst = isObject(Specification) && Object.values(Specification).some(isObject);
  if ((AIMName ?? AIM) === undefined && !hasConst) return identifier;
  const name = identifierName(identifier);
  return { Specification: name === undefined ? {} : { AIM: name } };
}
