import { type Aim, InputError, parseDocument, suggest } from '../aif/sdk/index.js';
import type { Game, GameDefinition } from './game/game.js';

export interface GameParams {
  game: string;
}

export interface MatchParams extends GameParams {
  players: number;
  seed: number;
}

export type Games = Record<string, GameDefinition>;

/** The definition that an AIM's `game` parameter names. */
export function findGame({ params }: { params: GameParams }, games: Games): GameDefinition {
  if (Object.hasOwn(games, params.game)) return games[params.game]!;
  throw new InputError(`there is no game "${params.game}". ${suggest(params.game, Object.keys(games))}`);
}

/** The game as an AIM's parameters set it up, on the map that Access serves if `map` is set. */
export async function openGame(
  aim: Pick<Aim<{ params: MatchParams }>, 'params' | 'access'>,
  games: Games,
): Promise<GameDefinition & { game: Game }> {
  const definition = findGame(aim, games);
  const { players, seed } = aim.params;
  const file = aim.access.open('map');
  const map = file && parseDocument(file.name, await file.read(), definition.mapSchema ?? {});
  try {
    return { ...definition, game: definition.create({ players, seed, map }) };
  } catch (error) {
    if (file && error instanceof RangeError)
      throw new InputError(`${file.name}: ${error.message}`, { cause: error });
    throw error;
  }
}
