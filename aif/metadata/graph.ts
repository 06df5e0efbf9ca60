import type { InputPortSpec } from '../communication/links/input-port.js';
import type { Link } from '../communication/links/link.js';
import type { PortSpec } from '../communication/links/output-port.js';
import type { ParameterEntry } from './descriptor.generated.js';

export type ClockMode = 'realtime' | 'stepped';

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

/** An implementation that is an executable, in any language. */
export interface AimProgram {
  /** Absolute, or the name of an image. */
  file: string;
  /** Whether it is a container image's own entry point, which runs in a sandbox. */
  isImage?: boolean;
  args: string[];
  /** `stdio` is JSON lines on its standard streams. With `worker` it joins the bus itself. */
  protocol: 'stdio' | 'worker';
}

/** Where a remote worker finds an AIM's code: in this archive, or with none in its own copy of the package. */
export interface ShippedCode {
  entry: string;
  archive?: { hash: string; size: number };
}

/** How the controller watches over an AIM. A composite hands it down. */
export interface Supervision {
  restartLimit: number;
  onDegraded: OnDegraded;
  /** Whether its process gives way to others when the processor is short. */
  isLowPriority: boolean;
  /** How often its `period` hook is called. */
  periodMs?: number;
  /** How long it may take over one event. */
  deadlineMs?: number;
  /** How long it may give no sign of life, in place of the run's default. */
  livenessMs?: number;
  /** How much memory it may take, beyond what an empty worker does. */
  memoryBytes?: number;
  /** How many processors it may keep busy. Only a container is held to it. */
  cpus?: number;
  /** What an orchestrator should set aside for it. */
  requested?: { memoryBytes?: number; cpus?: number };
}

/** A parameter's value, and the folder that it is relative to if it is a path. */
export interface Binding {
  value: ParameterValue;
  folder: string;
}

/** An implementation's parameters, and the folder that their defaults are relative to. */
export interface DeclaredParameters {
  parameters: ParameterEntry[];
  folder: string;
}

/** An AIM's place in a workflow: what any implementation gets there, and what it must offer. */
export interface Slot {
  /** The name, the descriptor and the parameters of the AIM that the workflow itself puts here. */
  name: string;
  file?: string;
  parameters: ParameterEntry[];
  declaresPorts: boolean;
  upgradeNote?: string;
  /** The values from its composite, and from the user. */
  given: Record<string, Binding>;
  /** The ports that an implementation cannot go without. */
  needs: { inputs: string[]; outputs: string[] };
  /** The inputs that a link leads to. */
  fedInputs: string[];
  supervision: Supervision;
}

/** One running instance of a leaf AIM. */
export interface AimNode extends Supervision {
  /** Its path through the composites, such as `Twin/PE-AI` or `Peer[2]`. */
  name: string;
  /** The module or the program that implements it. The AIMs that the controller provides have neither. */
  module?: string;
  program?: AimProgram;
  /** An image that is built from ours. The module or the program is then a path inside it, and its worker runs there. */
  image?: string;
  shipped?: ShippedCode;
  /** False if its workflow leaves `finish` to other AIMs. */
  mayFinish?: boolean;
  /** For people: what the user swapped in, or else the AIM's name. */
  implementation?: string;
  worker: string;
  replica: { index: number; count: number };
  params: Record<string, ParameterValue>;
  /** By parameter name. */
  resources: Record<string, ResourcePath>;
  inputs: InputPortSpec[];
  outputs: PortSpec[];
  /** What `replaceNode` works from. The AIMs that the controller provides have neither. */
  slot?: Slot;
  declared?: DeclaredParameters;
}

/** What the parameters with `IsSecret` are set to. */
export interface SecretSettings {
  values: string[];
  /** Of resources, absolute. A path is no secret, but a hash lets a weak one be guessed. */
  paths: string[];
}

/** A workflow with its composites, replicas and parameters resolved. */
export interface Graph {
  name: string;
  /** What `--bus auto` means for it. */
  bus?: 'inline';
  clock: ClockMode;
  params: Record<string, ParameterValue>;
  secrets?: SecretSettings;
  /** The workflow's own ports. */
  inputs: PortSpec[];
  outputs: PortSpec[];
  aims: AimNode[];
  links: Link[];
}
