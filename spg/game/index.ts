// The public module `aif-runtime/game`, which is all that a game may import. None of it needs Node, so a game also
// runs in a browser.
export { noise } from '../../netcode/random.js';
export { DIGITAL_4_1, GAMEPAD, MOTION, PADDLE, WHEEL } from './controllers/standard.js';
export {
  column,
  columnsByName,
  EVERYONE,
  findTable,
  matchRows,
  type Operation,
  Origin,
  packOperations,
  pickObjects,
  rowOf,
  seenBy,
  sequentialIds,
  toColumns,
  unpackOperations,
} from './messages/frame.js';
export type { Column, Frame, Operations, Rows, Table } from './messages/wire.generated.js';
export type {
  Controls,
  EngineFunction,
  Aimbot,
  EngineResult,
  Game,
  GameDefinition,
  MatchOptions,
} from './game.js';
export type { Engine, InputColumn, Layout, StateColumn } from './layout.generated.js';
export { clamp } from './layout.js';
export type { Camera, Pen, Scene, View } from './view.js';
export type { Audience, Visibility } from './visibility.js';
