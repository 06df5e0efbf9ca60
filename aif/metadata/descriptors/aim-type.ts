import { dirname } from 'node:path';
import type { WireType } from '../../communication/codec/wire-type.js';
import type { PortSpec } from '../../communication/links/output-port.js';
import type { Problem } from '../../platform/json/schema.js';
import type { LinkEntry, ParameterEntry, PortEntry, SubAimEntry } from '../descriptor.generated.js';
import type { Reporter } from '../findings.js';
import type { AimProgram, DeclaredParameters, Supervision } from '../graph.js';
import type { DescriptorShape } from '../shapes/normalise.js';

export interface DeclaredPort {
  path: string;
  entry: PortEntry;
  type: WireType;
}

/** A name maps to undefined if its row has an error, so that references to the name cause no further errors. */
export type ByName<T> = Map<string, T | undefined>;

export interface SubAim {
  path: string;
  entry: SubAimEntry;
  type: AimType;
}

export interface LinkRow {
  path: string;
  entry: LinkEntry;
}

export type DeclaredPorts = Pick<AimType, 'inputs' | 'outputs'>;

/** One descriptor, read and checked, with its sub-AIMs found. `Instantiator` makes instances of it. */
export interface AimType {
  file: string;
  /** The file to load in order to swap this AIM back in. */
  origin?: string;
  name: string;
  report: Reporter;
  parameters: ByName<ParameterEntry>;
  inputs: ByName<DeclaredPort>;
  outputs: ByName<DeclaredPort>;
  /** If false, the AIM's ports are inferred from the links of its composite. */
  declaresPorts: boolean;
  subAims: ByName<SubAim>;
  links: LinkRow[];
  /** Whether a required input that no link reaches gets only a warning. */
  allowsOpenInputs?: boolean;
  shape?: DescriptorShape;
  bus?: 'inline';
  isOneWorker?: boolean;
  upgradeNote?: string;
  finishedBy?: string[];
  isComposite: boolean;
  /** The absolute path of its JavaScript or TypeScript module. */
  module: string | undefined;
  program: AimProgram | undefined;
  image?: string;
  supervision: Partial<Supervision>;
  /**
   * Set on a stub for a descriptor that was not found. That is an error of its composite, unless it is swapped out.
   */
  missing?: Problem;
}

/** An AIM of which nothing is known but its name. */
export function blankType(name: string, file: string, report: Reporter): AimType {
  return {
    file,
    name,
    report,
    parameters: new Map(),
    inputs: new Map(),
    outputs: new Map(),
    declaresPorts: false,
    subAims: new Map(),
    links: [],
    isComposite: false,
    module: undefined,
    program: undefined,
    supervision: {},
  };
}

export function portSpec({ entry, type }: DeclaredPort): PortSpec {
  return {
    name: entry.Name,
    type,
    typeName: entry.RecordType,
    isKeyed: entry.IsKeyed ?? false,
    ...(entry.IsAuxiliary && { isAuxiliary: true }),
    ...(entry.IsSecret && { isSecret: true }),
  };
}

export function declaredParameters({ parameters, file }: AimType): DeclaredParameters {
  return {
    parameters: [...parameters.values()].flatMap((parameter) => parameter ?? []),
    folder: dirname(file),
  };
}
