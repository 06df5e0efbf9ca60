import RAPIER from '@dimforge/rapier2d-deterministic-compat';
import { arena, World } from 'aif-runtime/arena';
import { defineEngineAim, type Game, type MatchOptions } from 'aif-runtime/spg';
import { rapierPhysics } from './physics.js';

await RAPIER.init();

function create(options: MatchOptions): Game {
  const game = arena.create(options);
  return { ...game, engines: { ...game.engines, physics: rapierPhysics(new World(options)) } };
}

export default defineEngineAim('physics', { arena: { ...arena, create } });
