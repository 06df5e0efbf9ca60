import type { LinkEntry } from '../descriptor.generated.js';
import type { AimType, ByName, DeclaredPort } from './aim-type.js';

/** In a row of `Topology`, `Output` is the producer and `Input` is the reader. */
export type LinkSide = 'Output' | 'Input';

/** One end of a row of `Topology`. An empty `AIMName` means the composite itself. */
export type LinkEnd = LinkEntry['Output'];

/** The ports that one end of a link may name. */
export interface EndPorts {
  owner: AimType;
  direction: 'input' | 'output';
  ports: ByName<DeclaredPort>;
  /** The owner's ports of the other direction, which users name by mistake. */
  opposite: ByName<DeclaredPort>;
}

/** Undefined if the end names a sub-AIM that does not exist, or whose descriptor has an error. */
export function portsAtEnd(composite: AimType, aimName: string, side: LinkSide): EndPorts | undefined {
  const isBoundary = aimName === '';
  const owner = isBoundary ? composite : composite.subAims.get(aimName)?.type;
  if (!owner) return undefined;
  // Seen from inside, a composite's own inputs are producers, and its outputs are readers.
  const isInput = isBoundary ? side === 'Output' : side === 'Input';
  return isInput
    ? { owner, direction: 'input', ports: owner.inputs, opposite: owner.outputs }
    : { owner, direction: 'output', ports: owner.outputs, opposite: owner.inputs };
}
