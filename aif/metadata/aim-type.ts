import type { WireType } from '../communication/wire-type.js';
import type {
  LinkEntry,
  OnDegraded,
  ParameterEntry,
  PortEntry,
  SubAimEntry,
} from './descriptor.generated.js';
import type { Reporter } from './findings.js';
import type { Program } from './graph.js';

export interface Port {
  path: string;
  entry: PortEntry;
  type: WireType;
}

/** Undefined marks a name whose row has had its own error, so that whatever refers to it adds none. */
export type ByName<T> = Map<string, T | undefined>;

export interface SubAim {
  path: string;
  entry: SubAimEntry;
  type: AimType;
}

/** One descriptor, read and checked, with its sub-AIMs found. Instances are made from it by `flatten`. */
export interface AimType {
  file: string;
  name: string;
  report: Reporter;
  parameters: ByName<ParameterEntry>;
  inputs: ByName<Port>;
  outputs: ByName<Port>;
  subAims: ByName<SubAim>;
  links: { path: string; entry: LinkEntry }[];
  isComposite: boolean;
  /** Absolute. */
  module: string | undefined;
  program: Program | undefined;
  restartLimit: number | undefined;
  onDegraded: OnDegraded | undefined;
  isLowPriority: boolean;
  periodMs: number | undefined;
  deadlineMs: number | undefined;
  livenessMs: number | undefined;
  memoryBytes: number | undefined;
}
