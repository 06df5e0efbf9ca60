import type { Aim } from '../../../aif/sdk/index.js';
import { browserModules } from '../../game/loader/browser-modules.js';
import type { GameParams, OpenedGame } from '../../game/loader/open-game.js';
import { viewOf } from '../../game/picture.js';
import type { MatchFacts } from '../packets/server-packets.js';
import { gameAddress, type Site } from './site.js';

/** What a client is told of a match, and the files of its game if that is not built in. */
export async function describeMatch(
  { params, access }: Pick<Aim<{ params: GameParams }>, 'params' | 'access'>,
  { layout, controls, game, options }: OpenedGame,
  setting: MatchFacts['setting'],
): Promise<Omit<Site, 'host'>> {
  const { help } = viewOf(layout, game);
  const facts = { setting, ...options, help, controls, tickRate: layout.tickRate };
  const files = access.open('game');
  if (!files) return { facts: { ...facts, game: params.game } };
  // A Thin Client runs none of the game, and so is given none.
  if (setting === 'cloud') return { facts: { ...facts, game: layout.name ?? '' } };
  const modules = await browserModules(files);
  return { facts: { ...facts, game: gameAddress(modules.entry) }, gameFiles: modules.files };
}
