// The public module `aif-runtime/spg`.
export * from './game/index.js';
export type { MatchAudit } from './anticheat/audit/auditor.js';
export * from './anticheat/index.js';
export { Bindings } from './game/controllers/bindings.js';
export type { Controller, ControllerInput } from './game/controllers/controller.generated.js';
export * from './evaluation/index.js';
export { initialFrame, runEngine } from './game/game.js';
export { type TrainOptions, type TrainResult, trainTwin } from './lazy.js';
export type { LockstepSummary } from './sync/lockstep/workflow/scorer.js';
export {
  type SyncFault,
  syncTest,
  type SyncTestOptions,
  type SyncTestResult,
} from './sync/lockstep/sync-test.js';
export type * from './game/messages/controller-data.generated.js';
export { applyChanges } from './game/messages/frame.js';
export type * from './game/messages/game-state.generated.js';
export { FrameHistory } from './game/messages/history.js';
export { controllerDataRecords, gameStateRecord } from './game/messages/records.js';
export { revisionOf } from './game/messages/revision.js';
export type {
  CD,
  Changes,
  ControllerBlock,
  GMp,
  GMStar,
  GS,
  GSp,
  Revision,
  Scenes,
  Verdict,
  Violations,
} from './game/messages/wire.generated.js';
export type { MatchSummary } from './evaluation/scoring/summary.js';
export { MESSAGE_MIGRATIONS } from './recordings/traces/migrate-gs.js';
export { defineEngineAim } from './server/engine-aim.js';
export { type ExportOptions, type ExportResult, exportTwin } from './twin/export/export-twin.js';
export type { OnnxMetadata } from './twin/export/signature.js';
