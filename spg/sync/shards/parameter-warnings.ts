import type { WorldParams } from './open-world.js';
import type { ShardedWorld } from './world.js';

export interface WarningParams extends WorldParams {
  correction: string;
  /** Whether each of these is set. */
  has: Record<'changes' | 'inputs' | 'model' | 'map', boolean>;
}

/** The defaults in workflows/shards.json. */
const DEFAULTS = { correction: 'input', game: 'arena', players: 8, chunkBytes: 4096, tickRate: 20 };

/**
 * Warnings about parameters that are set but have no effect. A parameter at its default cannot be told from
 * one that is unset.
 */
export function parameterWarnings(params: WarningParams, world: ShardedWorld): string[] {
  const { has, servers, ticks = 0 } = params;
  const warnings: string[] = [];
  const warnIfSet = (reason: string, isSet: Record<string, boolean>): void => {
    for (const name of Object.keys(isSet)) if (isSet[name]) warnings.push(`${name} has no effect: ${reason}`);
  };

  warnIfSet('these servers have no twin, and repeat the last input when one is missing', {
    model: has.model,
    correction: params.correction !== DEFAULTS.correction,
  });
  if (has.changes) {
    warnIfSet('a replay of changes has no game and no players', {
      game: params.game !== DEFAULTS.game,
      players: params.players !== DEFAULTS.players,
      inputs: has.inputs,
      map: has.map,
    });
  } else {
    warnIfSet("a game's chunks and ticks are its own. It is for a replay of changes", {
      chunkBytes: params.chunkBytes !== DEFAULTS.chunkBytes,
      tickRate: params.tickRate !== DEFAULTS.tickRate,
    });
  }
  if (ticks > world.ticks) warnings.push(`ticks is ${ticks}, but the changes end after ${world.ticks}`);
  const empty = world.chunkMap.regions.filter((chunks) => chunks.length === 0).length;
  if (empty > 0)
    warnings.push(`the world has too few tiles for ${servers} regions, so ${empty} of the servers only read`);
  return warnings;
}
