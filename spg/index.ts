export * from './game/index.js';
export type { MatchAudit } from './audit/auditor.js';
export * from './audit/lazy.js';
export { Bindings } from './controllers/bindings.js';
export type { Controller, ControllerInput } from './controllers/controller.generated.js';
export * from './evaluation/lazy.js';
export { initialFrame, runEngine } from './game/game.js';
export { type TrainOptions, type TrainResult, trainTwin } from './twin/training/lazy.js';
export type { LockstepSummary } from './lockstep/scorer.js';
export { type SyncFault, syncTest, type SyncTestOptions, type SyncTestResult } from './lockstep/sync-test.js';
export type * from './messages/controller-data.generated.js';
export { applyChanges } from './messages/frame.js';
export type * from './messages/game-state.generated.js';
export { controllerDataRecords, gameStateRecord } from './messages/records.js';
export type {
  CD,
  Changes,
  ControllerBlock,
  GMp,
  GMStar,
  GS,
  GSp,
  Scenes,
  Verdict,
  Violations,
} from './messages/wire.generated.js';
export type { MatchSummary } from './scoring/scorer.js';
export { defineEngineAim } from './server/engine-aim.js';
