import type { BusFiles } from '../communication/bus/bus-address.js';
import type { Failure } from '../execution/protocol.js';
import type { HostedDefinition } from '../execution/runner/aim-runner.js';
import type { Graph } from '../metadata/graph.js';
import type { LoadOptions } from '../metadata/load-workflow.js';
import type { OutputHandler, SecretHandler } from './boundary.js';
import type { Transport } from './broker/transport.js';
import type { LogLevel, LogRecord } from './logs.js';
import type { AimReport } from './reports.js';
import type { Timeouts } from './supervision/supervisor.js';

export interface RunOptions extends LoadOptions, BusFiles {
  /** `auto` (the default), `nats`, `inline`, or the URL of a running NATS server. */
  bus?: string;
  /** The environment variables that workers get, beyond the usual ones. */
  env?: string[];
  /** AIMs that `aif worker` runs elsewhere, or `*`. It needs a `name`, and a URL as `bus`. */
  remote?: string[];
  /** The name by which `aif worker` finds the run. */
  name?: string;
  /** Writes every message of the run to this MCAP file. */
  record?: string;
  /** Where Storage keeps its values; `AIF_HOME` by default. */
  home?: string;
  logLevel?: LogLevel;
  timeouts?: Partial<Timeouts>;
  /** Receives each message on the workflow's outputs. A returned promise delays the next message. */
  onOutput?: OutputHandler;
  /** Receives each message on an AIM's secret outputs, whether or not they are linked to the workflow's. */
  onSecret?: SecretHandler;
  onLog?: (record: LogRecord) => void;
}

/** A graph that a tool has put together. Each AIM in `hosted` runs in the controller, with that definition. */
export interface PreparedWorkflow {
  graph: Graph;
  hosted?: Map<string, HostedDefinition>;
}

export type RunStatus = 'completed' | 'stopped' | 'failed';

export interface RunResult {
  /** `completed` if the workflow came to its end, `stopped` if it was told to stop, and otherwise `failed`. */
  status: RunStatus;
  /** `nats` if the AIMs talked through a broker, and `inline` if they all ran in one process. */
  bus: Transport['kind'];
  aims: AimReport[];
  /** The last message on each of the workflow's outputs. */
  outputs: Record<string, unknown>;
  /** Why the run failed. */
  error?: Failure;
}
