import type { Aim } from '../../../aif/sdk/index.js';
import { bundleForBrowser } from '../../game/loader/bundle-game.js';
import type { GameParams, OpenedGame } from '../../game/loader/open-game.js';
import { viewOf } from '../../game/picture.js';
import type { MatchInfo } from '../packets/server-packets.js';
import { GAME_BUNDLE_URL, type PageServerOptions } from './page-server.js';

/** Gathers what a client needs to know about a match, with the game's bundle if the game is not built in. */
export async function describeMatch(
  { params, access }: Pick<Aim<{ params: GameParams }>, 'params' | 'access'>,
  { layout, controls, game, options }: OpenedGame,
  setting: MatchInfo['setting'],
): Promise<Omit<PageServerOptions, 'host'>> {
  const { help } = viewOf(layout, game);
  const matchInfo = { setting, ...options, help, controls, tickRate: layout.tickRate };
  const files = access.open('game');
  if (!files) return { matchInfo: { ...matchInfo, game: params.game } };
  // A Thin Client runs none of the game, and so is given none.
  if (setting === 'cloud') return { matchInfo: { ...matchInfo, game: layout.name ?? '' } };
  return { matchInfo: { ...matchInfo, game: GAME_BUNDLE_URL }, gameBundle: await bundleForBrowser(files) };
}
