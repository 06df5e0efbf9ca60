export { InputError, suggest } from '../errors.js';
export { parseDocument } from '../json/parse.js';
export type { Access, Resource, ResourceFile } from './access.js';
export { defineAim } from './aim.js';
export type { Aim, AimDefinition, AimShape, Handler, Hooks, MessageInfo } from './aim.js';
export type { Clock, ClockMode, Timer } from './clock.js';
export type { KeyValueStore, Storage } from './storage.js';
