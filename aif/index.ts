// The package's main entry point: the SDK, and the functions that run, inspect and replay workflows from a program.
export * from './sdk/index.js';
export { openResource } from './access/pin.js';
export { type Codec, compileCodec } from './communication/codec/codec.js';
export type { PortSpec } from './communication/links/output-port.js';
export { parseType } from './communication/codec/type-grammar.js';
export type { WireType } from './communication/codec/wire-type.js';
export { conform, type ConformanceReport, type ConformOptions } from './tools/conformance/conform.js';
export type { CheckOutcome } from './tools/conformance/outcome.js';
export type { LogLevel, LogRecord } from './control/logs.js';
export { Controller, type Ports, type Workflow, type WorkflowOptions } from './controller.js';
export type { Received } from './control/management/output-queues.js';
export { type AimRates, ratesBetween } from './control/management/rates.js';
export type { RemoteRun } from './control/management/remote-run.js';
export type { ListedRecord } from './control/management/run-records.js';
export type * from './control/operations.js';
export type { AimReport, AimStats } from './control/reports.js';
export type { ShadowReport } from './control/swap/shadow.js';
export type { Timeouts } from './control/supervision/supervisor.js';
export type { SwapResult } from './control/swap/swap.js';
export {
  type RunOptions,
  type RunResult,
  type RunStatus,
  runWorkflow,
  WorkflowRun,
} from './control/workflow-run.js';
export { type DrawingFormat, type DrawOptions, drawWorkflow } from './tools/drawing/draw-workflow.js';
export { RunError } from './platform/errors.js';
export type { Descriptor } from './metadata/descriptor.generated.js';
export type { Finding } from './metadata/findings.js';
export { type Validation, validateWorkflow } from './metadata/load-workflow.js';
export { type ModelFiles, saveModel } from './storage/models.js';
export {
  readTrace,
  type TraceChannel,
  type TraceMessage,
  type TraceOptions,
} from './storage/trace/trace-reader.js';
export { type InstalledAim, listInstalled, uninstallAim } from './store/catalogue.js';
export { installAim, type InstallOptions } from './tools/install/install.js';
export { findInstalled, verifyInstalled } from './store/installed.js';
export { traceInfo, type TraceInfo, type TracePort } from './storage/trace/trace-info.js';
export type { ReplayDifference } from './tools/replay/output-comparator.js';
export { type ReplayOptions, type ReplayResult, replayTrace } from './tools/replay/replay.js';
