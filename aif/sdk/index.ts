// The entry point `aif-runtime/sdk`: all that an AIM's author imports. Start with `defineAim` and `Aim`.
export { InputError, suggest } from '../platform/errors.js';
export { readToken } from '../access/token.js';
export { createSerialQueue as takeTurns } from '../platform/serial-queue.js';
export { decodeText, parseDocument } from '../platform/json/parse.js';
export { openModel, type StoredModel } from '../storage/models.js';
export type { Access, Resource, ResourceFile } from '../access/access.js';
export { defineAim } from '../execution/aim.js';
export type {
  Aim,
  AimDefinition,
  AimShape,
  Handler,
  Hooks,
  ReaderChange,
  SnapshotPurpose,
} from '../execution/aim.js';
export type { Clock, Timer } from '../execution/clock.js';
export type { Counter } from '../execution/counters.js';
export type { KeyValueStore, Storage } from '../storage/storage.js';
export type { MessageInfo } from '../communication/links/envelope.js';
export type { ClockMode } from '../metadata/graph.js';
