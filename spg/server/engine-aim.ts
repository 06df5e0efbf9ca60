import { type AimDefinition, defineAim } from '../../aif/sdk/index.js';
import { runEngine } from '../game/game.js';
import type { Engine } from '../game/layout.generated.js';
import { type Games, type MatchParams, openGame } from '../game/loader/open-game.js';
import type { Changes, Frame } from '../game/messages/wire.generated.js';
import { warmUp } from '../game/warm-up.js';
import { warmUpMatch } from './gse/warm-up.js';

export interface EngineAimShape {
  inputs: { GM: Frame };
  outputs: { GMPrime: Changes };
  params: MatchParams;
}

/**
 * Defines a BE, PE or RE AIM, which answers each GM with the changes that the game's engine makes. It keeps no state.
 */
export function defineEngineAim(engine: Engine, games: Games): AimDefinition<EngineAimShape> {
  return defineAim<EngineAimShape>(async (aim) => {
    const { layout, game } = await openGame(aim, games);
    warmUp(aim.clock, warmUpMatch(layout, game, aim.params.players));
    aim.shareInputs();
    aim.on('GM', (frame) => aim.send('GMPrime', runEngine(game, engine, frame)));
  });
}
