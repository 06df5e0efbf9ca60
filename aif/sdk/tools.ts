// For programs that work on what runs leave behind, such as a trainer. An AIM needs none of this.
export { openResource } from '../access/pin.js';
export { fileFault, RunError } from '../errors.js';
export {
  type ModelFiles,
  openModel,
  prepareModelFolder,
  saveModel,
  type StoredModel,
} from '../storage/models.js';
export {
  readTrace,
  type TraceChannel,
  type TraceMessage,
  type TraceOptions,
} from '../storage/trace-reader.js';
export type { Check } from '../cli/doctor.js';
export { withInterrupts } from '../cli/interrupts.js';
export { setOption } from '../cli/assignments.js';
export { printDashboardLink, printJson, printLog } from '../cli/printing.js';
export type { RunWorkflow, StartWorkflow } from '../cli/run.js';
export { formatTable, printable } from '../cli/table.js';
export { aifHome, packagePath } from '../paths.js';
export { scratchPath, writeAtomically } from '../storage/atomic.js';
export { cutOffNotice } from '../storage/trace-info.js';
