import { existsSync } from 'node:fs';
import type { Access, Resource } from '../../aif/sdk/index.js';
import { openResource } from '../../aif/sdk/tools.js';
import type { Games } from '../game/loader/open-game.js';

/**
 * Gives a command the Access to a game and its map that a run gives an AIM. A bare word that is not a file is taken
 * as the name of a built-in game.
 */
export async function gameAccess(games: Games, game: string, map?: string): Promise<Access> {
  const isName = Object.hasOwn(games, game) || (/^[\w-]+$/.test(game) && !existsSync(game));
  const resources: Record<string, Resource | undefined> = {
    game: isName ? undefined : await openResource(game),
    map: map ? await openResource(map) : undefined,
  };
  return { open: (name) => resources[name] };
}
