// `aif-runtime/arena`: what it takes to write another engine for the arena.
export { arena } from './index.js';
export * from './layout.js';
export type { ArenaMap, Wall } from './map.generated.js';
export { newShots, readShots, type Shot, shotTable } from './objects.js';
export { type Point, World } from './world.js';
