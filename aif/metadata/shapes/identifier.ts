import { isPlaceholder } from '../descriptors/opaque-type.js';
import { isObject } from './json-object.js';

/** The name by which a composite asks for an AIM. It takes any value, since it also sifts a folder's JSON files. */
export function identifierName(identifier: unknown): string | undefined {
  if (!isObject(identifier)) return undefined;
  const { AIM, Name, AIW } = isObject(identifier['Specification']) ? identifier['Specification'] : {};
  const first = [identifier['AIMName'], identifier['AIM'], AIM, Name, AIW]
    .map((name) => (isObject(name) ? name['const'] : name))
    .find((name): name is string => typeof name === 'string' && name !== '');
  // An AIM whose name is still to be filled in is not the workflow or the standard that it belongs to.
  return isPlaceholder(first) ? undefined : first;
}

/** An identifier in the classic form. One that has it already stays as it is, for the schema to check. */
export function classicIdentifier(identifier: unknown): unknown {
  if (!isObject(identifier)) return identifier;
  const { Specification, AIMName, AIM } = identifier;
  const hasConst = isObject(Specification) && Object.values(Specification).some(isObject);
  if ((AIMName ?? AIM) === undefined && !hasConst) return identifier;
  const name = identifierName(identifier);
  return { Specification: name === undefined ? {} : { AIM: name } };
}
