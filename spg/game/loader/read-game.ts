import type { Resource } from '../../../aif/sdk/index.js';
import type { GameDefinition } from '../game.js';
import { blameOn } from './blame.js';
import { checkDefinition } from './check-definition.js';
import { guardGame } from './guard-game.js';
import { readModules } from './read-modules.js';
import { runModules } from './run-modules.js';
import { tryGame } from './trial.js';

/** Whether a few ticks are played as a game is set up. A sync test does without, since it tells more. */
export type Trial = 'tried' | 'untried';

/** The game in a user's file or folder. Every fault of it, now or in play, is an `InputError`. */
export async function readGame(resource: Resource, trial: Trial = 'tried'): Promise<GameDefinition> {
  const modules = await readModules(resource);
  const file = modules.byPath.get(modules.entry)!.shownAs;
  const blame = blameOn(modules);
  const definition = blame('loading', () => {
    const exported = runModules(modules);
    checkDefinition(file, exported);
    return exported;
  });
  const { layout, controls, mapSchema } = definition;
  return {
    layout,
    controls,
    mapSchema,
    create(options) {
      const game = guardGame(file, definition, options, blame);
      if (trial === 'tried') tryGame(file, layout, game, options.players);
      return game;
    },
  };
}
