import type { Aim } from '../../../../aif/sdk/index.js';
import { type Games, type MatchParams, type OpenedGame, openGame } from '../../../game/loader/open-game.js';
import type { LockstepSettings } from '../../../server/packets/lockstep-settings.js';
import { ALL, LockstepMatch } from '../match.js';

export type LockstepParams = MatchParams & LockstepSettings;

/** The key under which packets for a node, or for `ALL`, travel on the bus. */
export function keyOf(node: number): string {
  return node === ALL ? 'all' : String(node);
}

export async function openMatch(
  aim: Pick<Aim<{ params: LockstepParams }>, 'params' | 'access'>,
  games: Games,
): Promise<OpenedGame & { match: LockstepMatch }> {
  const opened = await openGame(aim, games);
  const { topology, players, ticks, logicRate, bufferFrames } = aim.params;
  return {
    ...opened,
    match: new LockstepMatch(opened.layout, opened.game, {
      topology,
      players,
      ticks,
      logicRate,
      bufferFrames,
    }),
  };
}
