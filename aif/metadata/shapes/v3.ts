import type { Problem } from '../../platform/json/schema.js';
import { typeText } from './classic.js';
import { identifierName } from './identifier.js';
import { endsOf, isObject, type JsonObject, objectsIn, rename } from './json-object.js';

export function isV3({ Identifier, ExternalPorts, InternalTypes }: JsonObject): boolean {
  const aimName = isObject(Identifier) ? Identifier['AIMName'] : undefined;
  return (ExternalPorts ?? InternalTypes ?? aimName) !== undefined;
}

/** V3 lets ports and sub-AIMs share a name. Here all but the first have their number after it, as in `Text#2`. */
function numbered(name: unknown, number: unknown): unknown {
  return typeof name === 'string' && typeof number === 'number' && number > 1 ? `${name}#${number}` : name;
}

export function withoutNumber(name: string): string {
  return name.replace(/#\d+$/, '');
}

function firstOf(type: unknown): unknown {
  return Array.isArray(type) ? (type as unknown[])[0] : type;
}

function normalisePorts(ports: JsonObject[], labels: JsonObject[]): void {
  const types = new Map(labels.map(({ Name, DataType }) => [Name, DataType]));
  const occurrences = new Map<string, number>();
  for (const port of ports) {
    rename(port, 'DataType', 'RecordType');
    const { RecordType, Direction, PortNumber } = port;
    const name = port['Name'] || firstOf(RecordType);
    const key = JSON.stringify([name, Direction]);
    const occurrence = (occurrences.get(key) ?? 0) + 1;
    occurrences.set(key, occurrence);
    port['Name'] =
      occurrence === 1
        ? name
        : numbered(name, Math.max(occurrence, typeof PortNumber === 'number' ? PortNumber : 0));
    if (typeof RecordType === 'string') port['RecordType'] = types.get(RecordType) ?? RecordType;
  }
}

function normaliseEnd(end: JsonObject): void {
  end['AIMName'] = numbered(end['AIMName'] ?? '', end['AIMNumber']);
  delete end['AIMNumber'];
  end['PortName'] ||= numbered(firstOf(end['DataType']), end['PortNumber']) ?? end['PortName'];
  end['DataType'] = typeText(end['DataType']);
}

/**
 * Gives V3's fields their classic names. Returns a function that translates a problem back to the file's own names.
 */
export function normaliseV3(descriptor: JsonObject): (problem: Problem) => Problem {
  const hasExternalPorts = descriptor['ExternalPorts'] !== undefined;
  rename(descriptor, 'ExternalPorts', 'Ports');
  const labels = objectsIn(descriptor['InternalTypes']);
  for (const label of labels) {
    if (label['DataType'] === undefined) rename(label, 'Type', 'DataType');
    label['DataType'] = typeText(label['DataType']);
  }
  normalisePorts(objectsIn(descriptor['Ports']), labels);
  for (const subAim of objectsIn(descriptor['SubAIMs'])) {
    subAim['Name'] ??= numbered(identifierName(subAim['Identifier']), subAim['AIMNumber']);
    delete subAim['AIMNumber'];
  }
  objectsIn(descriptor['Topology']).flatMap(endsOf).forEach(normaliseEnd);
  return ({ path, message }) => {
    if (!hasExternalPorts || !/^Ports\b/.test(path))
      return {
        path: path.replace(/^(SubAIMs\[\d+\])\.Name$/, '$1'),
        message: message.replace(/^"Specification" is missing/, '"AIMName" is missing'),
      };
    return {
      path: `External${path.replace(/\.RecordType$/, '.DataType')}`,
      message: message.replace(/^"RecordType"/, '"DataType"'),
    };
  };
}
