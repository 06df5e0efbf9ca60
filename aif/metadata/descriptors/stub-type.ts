import type { ParameterEntry, SubAimEntry } from '../descriptor.generated.js';
import type { ParameterValue } from '../graph.js';
import { loneReference } from '../parameters.js';
import { type AimType, blankType, type ByName, type DeclaredPort } from './aim-type.js';
import { opaqueType } from './opaque-type.js';

/** A copy of `type` with the ports that a composite's links imply for its sub-AIM `name`. */
function withImpliedPorts(type: AimType, name: string, { links }: AimType): AimType {
  const implied = (Direction: 'Input' | 'Output'): ByName<DeclaredPort> => {
    const ports: ByName<DeclaredPort> = new Map();
    for (const { path, entry } of links) {
      const { AIMName, PortName } = entry[Direction];
      if (AIMName !== name) continue;
      ports.set(PortName, {
        path,
        type: opaqueType(),
        entry: { Name: PortName, Direction, RecordType: 'JSON' },
      });
    }
    return ports;
  };
  return { ...type, declaresPorts: false, inputs: implied('Input'), outputs: implied('Output') };
}

function impliedParameter(Name: string, value: ParameterValue, { parameters }: AimType): ParameterEntry {
  const referenced = parameters.get(loneReference(value) ?? '');
  const Type = referenced?.Type ?? (typeof value as ParameterEntry['Type']);
  return { Name, Type, Enum: referenced?.Enum, IsOptional: true };
}

/**
 * A stub for a sub-AIM that has no descriptor, inferred from its composite. That is enough to draw it, or to swap
 * code in.
 */
export function stubType(
  name: string,
  entry: SubAimEntry,
  parent: AimType,
  missing?: AimType['missing'],
): AimType {
  const given = Object.entries(entry.Parameters ?? {});
  const parameters = new Map(given.map(([key, value]) => [key, impliedParameter(key, value, parent)]));
  return withImpliedPorts(
    { ...blankType(name, parent.file, parent.report), parameters, missing },
    entry.Name,
    parent,
  );
}
