export * from './sdk/index.js';
export * from './sdk/tools.js';
export { type Codec, compileCodec } from './communication/codec.js';
export type { PortSpec } from './communication/output-port.js';
export { parseType } from './communication/type-grammar.js';
export type { WireType } from './communication/wire-type.js';
export type { LogLevel, LogRecord } from './control/logs.js';
export type { AimReport, Timeouts } from './control/supervisor.js';
export {
  type RunOptions,
  type RunResult,
  type RunStatus,
  runWorkflow,
  WorkflowRun,
} from './control/workflow-run.js';
export type { Descriptor } from './metadata/descriptor.generated.js';
export type { Finding } from './metadata/findings.js';
export { type Validation, validateWorkflow } from './metadata/load-workflow.js';
