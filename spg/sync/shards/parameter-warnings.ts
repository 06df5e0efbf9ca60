import type { WorldParams } from './open-world.js';
import type { ShardedWorld } from './world.js';

export interface WarningParams extends WorldParams {
  correction: string;
  /** Whether each of these is set. */
  has: Record<'changes' | 'inputs' | 'model' | 'map', boolean>;
}

/** Warnings about parameters that were set to no effect. One at its default cannot be told from one that is unset. */
export function parameterWarnings(params: WarningParams, world: ShardedWorld): string[] {
  const { has, servers, ticks = 0 } = params;
  const unused = (reason: string, set: Record<string, boolean>): string[] =>
    Object.keys(set).flatMap((name) => (set[name] ? [`${name} has no effect: ${reason}`] : []));
  const empty = world.chunkMap.regions.filter((chunks) => chunks.length === 0).length;
  return [
    ...unused('these servers have no twin, and repeat the last input when one is missing', {
      model: has.model,
      correction: params.correction !== 'input',
    }),
    ...(has.changes
      ? unused('a replay of changes has no game and no players', {
          game: params.game !== 'arena',
          players: params.players !== 8,
          inputs: has.inputs,
          map: has.map,
        })
      : unused("a game's chunks and ticks are its own. It is for a replay of changes", {
          chunkBytes: params.chunkBytes !== 4096,
          tickRate: params.tickRate !== 20,
        })),
    ...(ticks > world.ticks ? [`ticks is ${ticks}, but the changes end after ${world.ticks}`] : []),
    ...(empty > 0
      ? [`the world has too few tiles for ${servers} regions, so ${empty} of the servers only read`]
      : []),
  ];
}
