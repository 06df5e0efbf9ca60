export { InputError, suggest } from '../errors.js';
export { takeTurns } from '../in-turn.js';
export { decodeText, parseDocument } from '../json/parse.js';
export { openModel, type StoredModel } from '../storage/models.js';
export type { Access, Resource, ResourceFile } from './access.js';
export { defineAim } from './aim.js';
export type { Aim, AimDefinition, AimShape, Handler, Hooks, MessageInfo } from './aim.js';
export type { Clock, ClockMode, Timer } from './clock.js';
export type { KeyValueStore, Storage } from './storage.js';
