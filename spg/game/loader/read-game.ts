import type { Resource } from '../../../aif/sdk/index.js';
import type { GameDefinition } from '../game.js';
import { bundleForWorker } from './bundle-game.js';
import { checkDefinition } from './check-definition.js';
import { GameScript } from './game-script.js';
import { guardGame } from './guard-game.js';
import { smokeTestGame } from './smoke-test.js';

export interface ReadGameOptions {
  /** Whether a few ticks are played as a match is set up. A sync test skips them, since its own report says more. */
  smokeTest?: boolean;
}

/** Loads the game in a user's file or folder. Every error in it, now or in play, is an `InputError`. */
export async function readGame(
  resource: Resource,
  { smokeTest = true }: ReadGameOptions = {},
): Promise<GameDefinition> {
  const script = new GameScript(await bundleForWorker(resource));
  const definition = script.call('loading', () => {
    const exported = script.evaluate();
    checkDefinition(script.entryName, exported);
    return exported;
  });
  const { layout, controls, mapSchema } = definition;
  return {
    layout,
    controls,
    mapSchema,
    create(options) {
      const game = guardGame(script, definition, options);
      if (smokeTest) smokeTestGame(script.entryName, layout, game, options.players);
      return game;
    },
  };
}
