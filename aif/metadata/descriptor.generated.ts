// Made from schemas/descriptor.schema.json by "npm run generate". Do not edit.

export type Name = string;
/**
 * V3: tells apart the ports of one direction and data type.
 */
export type PortNumber = number;
/**
 * V3: data whose Output is this number feeds each port whose Input is the same.
 */
export type PortGroup = number;
export type Value = string | number | boolean;
export type Depth = number;
export type Overflow = 'Block' | 'DropOldest' | 'DropNewest';
/**
 * In milliseconds.
 */
export type MaxAge = number;
export type RestartLimit = number;
export type OnDegraded = 'StopModule' | 'StopAIM' | 'Continue';
export type Milliseconds = number;
/**
 * In milliseconds.
 */
export type LivenessTimeout = number;

/**
 * An AI Module (AIM) or a workflow, in MPAI's classic shape. docs/descriptors.md says which fields are additions.
 */
export interface Descriptor {
  $schema?: string;
  $id?: string;
  $comment?: string;
  title?: string;
  /**
   * Taken as 1 if absent.
   */
  FormatVersion?: number;
  Identifier: Identifier;
  APIProfile?: 'Main' | 'Basic' | 'Secure';
  Description?: string;
  /**
   * What --bus auto means for this workflow.
   */
  Bus?: 'inline';
  /**
   * Each instance of this composite runs in one worker, which has its name.
   */
  IsOneWorker?: boolean;
  /**
   * What to do about ports that have changed. It is added to an error about this AIM's ports.
   */
  UpgradeNote?: string;
  /**
   * Libraries of types: the name of a built-in one, or the path of a JSON file with a Types list.
   */
  ImportTypes?: string[];
  Types?: TypeEntry[];
  /**
   * V3's labels for the data on a composite's inner links.
   */
  InternalTypes?: {
    Name?: string;
    DataType: string;
    PortNumber?: PortNumber;
    Output?: PortGroup;
  }[];
  Parameters?: ParameterEntry[];
  Ports?: PortEntry[];
  SubAIMs?: SubAimEntry[];
  Topology?: LinkEntry[];
  /**
   * The only sub-AIMs that may complete the run. Any may, if it is absent.
   */
  FinishedBy?: Name[];
  Implementations?: ImplementationEntry[];
  RestartLimit?: RestartLimit;
  OnDegraded?: OnDegraded;
  Period?: Milliseconds;
  Deadline?: Milliseconds;
  LivenessTimeout?: LivenessTimeout;
  ResourcePolicies?: {
    Name: string;
    [k: string]: unknown;
  }[];
  Documentation?: {
    Type?: string;
    URI?: string;
    [k: string]: unknown;
  }[];
}
export interface Identifier {
  ImplementerID?: string | number;
  Specification: {
    Standard?: string;
    AIW?: string;
    AIM?: string;
    Name?: string;
    Profile?: string;
    Version?: string | number;
  };
}
export interface TypeEntry {
  Name: Name;
  /**
   * A type in MPAI's grammar, or a JSON Schema.
   */
  Type:
    | string
    | {
        [k: string]: unknown;
      };
  Description?: string;
}
export interface ParameterEntry {
  /**
   * Start with a letter, and go on with letters, digits, - and _.
   */
  Name: string;
  Type: 'string' | 'integer' | 'number' | 'boolean' | 'resource';
  Default?: Value;
  IsOptional?: boolean;
  /**
   * Its value, or a resource's hash, is kept out of logs, traces and the list of processes.
   */
  IsSecret?: boolean;
  Minimum?: number;
  Maximum?: number;
  /**
   * The values allowed. For a resource: names that stand for themselves and are not paths.
   */
  Enum?: Value[];
  Description?: string;
}
export interface PortEntry {
  Name: Name;
  Direction: 'Input' | 'Output' | 'InputOutput' | 'OutputInput';
  RecordType: string;
  Technology?: string;
  Protocol?: string;
  IsRemote?: boolean;
  IsOptional?: boolean;
  PortNumber?: PortNumber;
  Input?: PortGroup;
  Output?: PortGroup;
  IsKeyed?: boolean;
  /**
   * Its messages are never recorded, echoed or logged. That holds for every port that it is linked to.
   */
  IsSecret?: boolean;
  /**
   * A replacement may lack the port, and aif run does not print it.
   */
  IsAuxiliary?: boolean;
  Depth?: Depth;
  Overflow?: Overflow;
  MaxAge?: MaxAge;
  Description?: string;
}
export interface SubAimEntry {
  /**
   * Give 1 to 100 characters, none of them / [ ] ( or ).
   */
  Name: string;
  Identifier?: Identifier;
  /**
   * Its descriptor, or a folder with an aim.json.
   */
  Path?: string;
  Parameters?: {
    [k: string]: Value;
  };
  Replicas?: number | string;
  /**
   * Its replicas stand in for each other. The run goes on without one of several, and a lone one has no index in its name.
   */
  IsPool?: boolean;
  Worker?: string;
  RestartLimit?: RestartLimit;
  OnDegraded?: OnDegraded;
  Period?: Milliseconds;
  Deadline?: Milliseconds;
  LivenessTimeout?: LivenessTimeout;
  Description?: string;
}
export interface LinkEntry {
  /**
   * The producer. An empty AIMName is one of the composite's own inputs.
   */
  Output: {
    AIMName: string;
    PortName: string;
    PortNumber?: PortNumber;
    DataType?: string;
  };
  /**
   * The reader. An empty AIMName is one of the composite's own outputs.
   */
  Input: {
    AIMName: string;
    PortName: string;
    PortNumber?: PortNumber;
    DataType?: string;
    Depth?: Depth;
    Overflow?: Overflow;
    MaxAge?: MaxAge;
  };
  /**
   * The most messages that the cycle through this link ever holds.
   */
  InFlight?: number;
  Description?: string;
}
export interface ImplementationEntry {
  /**
   * A JavaScript module or an executable, relative to the descriptor.
   */
  BinaryName?: string;
  /**
   * Name a container image, such as example.com/team/aim:1.0.
   */
  Image?: string;
  /**
   * How an executable talks to the runtime; stdio by default.
   */
  Protocol?: 'stdio' | 'worker';
  Arguments?: string[];
  Architecture?: string;
  OperatingSystem?: string;
  Version?: string | number;
  Source?: string;
  Destination?: string;
}
