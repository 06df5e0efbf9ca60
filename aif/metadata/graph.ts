import type { InputSpec } from '../communication/input-port.js';
import type { Link } from '../communication/link.js';
import type { PortSpec } from '../communication/output-port.js';
import type { ClockMode } from '../sdk/clock.js';

export type ParameterValue = string | number | boolean;
export type OnDegraded = 'StopModule' | 'StopAIM' | 'Continue';

/** The workflow's own ports appear in the graph as two AIMs, which no descriptor can name. */
export const WORKFLOW_INPUT = '(input)';
export const WORKFLOW_OUTPUT = '(output)';

/** A path that Access serves. */
export interface ResourcePath {
  /** As the user wrote it. */
  given: string;
  absolute: string;
}

/** One running instance of a leaf AIM. */
export interface AimNode {
  /** Its path through the composites, such as `Twin/PE-AI` or `Peer[2]`. */
  name: string;
  /** The module that implements it; absent for the AIMs that the controller provides. */
  module?: string;
  worker: string;
  replica: { index: number; count: number };
  params: Record<string, ParameterValue>;
  /** By parameter name. */
  resources: Record<string, ResourcePath>;
  inputs: InputSpec[];
  outputs: PortSpec[];
  restartLimit: number;
  onDegraded: OnDegraded;
  /** Whether its process gives way to others when the processor is short. */
  isLowPriority: boolean;
}

/** A workflow with its composites, replicas and parameters resolved. */
export interface Graph {
  name: string;
  clock: ClockMode;
  params: Record<string, ParameterValue>;
  /** The workflow's own ports. */
  inputs: PortSpec[];
  outputs: PortSpec[];
  aims: AimNode[];
  links: Link[];
}
