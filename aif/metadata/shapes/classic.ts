import { ALTERNATIVE } from '../descriptors/opaque-type.js';
import { classicIdentifier, identifierName } from './identifier.js';
import { endsOf, isObject, type JsonObject, objectsIn } from './json-object.js';

/** Fields of published files that describe an AIM or its download, and that no run depends on. */
const IGNORED_FIELDS = ['Header', 'DataXMData', 'DescrMetadata'];
const IGNORED_IMPLEMENTATION_FIELDS = ['ImplementationURI', 'MASPort', 'Firewall', 'OSVersion'];

/** A list of ids, or a reference to a schema on the web, as the text of an opaque type. */
export function typeText(type: unknown): unknown {
  if (Array.isArray(type) && type.length > 0 && type.every((id) => typeof id === 'string'))
    return type.join(ALTERNATIVE);
  const reference = isObject(type) && type['$ref'];
  return typeof reference === 'string' && /^https?:/.test(reference) ? reference : type;
}

function normalisePort(port: JsonObject): void {
  port['RecordType'] = typeText(port['RecordType']);
  for (const flag of ['IsRemote', 'IsOptional']) {
    const text = port[flag];
    if (typeof text === 'string' && /^(true|false|)$/i.test(text)) port[flag] = text.toLowerCase() === 'true';
  }
}

function normaliseProfile(descriptor: JsonObject): void {
  const profile = descriptor['APIProfile'];
  if (profile === '') delete descriptor['APIProfile'];
  else if (typeof profile === 'string' && /^(main|basic|secure)$/i.test(profile))
    descriptor['APIProfile'] = profile[0]!.toUpperCase() + profile.slice(1).toLowerCase();
}

/** Rewrites the variants of the classic shape that published files use, to the one that the schema defines. */
export function normaliseClassic(descriptor: JsonObject): void {
  for (const field of IGNORED_FIELDS) delete descriptor[field];
  for (const code of objectsIn(descriptor['Implementations']))
    for (const field of IGNORED_IMPLEMENTATION_FIELDS) delete code[field];
  normaliseProfile(descriptor);
  for (const type of objectsIn(descriptor['Types'])) type['Type'] = typeText(type['Type']);
  objectsIn(descriptor['Ports']).forEach(normalisePort);
  const subAims = objectsIn(descriptor['SubAIMs']);
  for (const subAim of subAims) subAim['Name'] ??= identifierName(subAim['Identifier']);
  for (const aim of [descriptor, ...subAims]) aim['Identifier'] = classicIdentifier(aim['Identifier']);
  // Some files name the composite itself in a link, where the schema has an empty name.
  const ownName = identifierName(descriptor['Identifier']);
  if (ownName === undefined || subAims.some(({ Name }) => Name === ownName)) return;
  for (const end of objectsIn(descriptor['Topology']).flatMap(endsOf))
    if (end['AIMName'] === ownName) end['AIMName'] = '';
}
