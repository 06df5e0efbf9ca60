import { type Aim, InputError, parseDocument, suggest } from '../../../aif/sdk/index.js';
import type { Game, GameDefinition, MatchOptions } from '../game.js';
import type { Frame } from '../messages/wire.generated.js';
import { readGame, type Trial } from './read-game.js';

export interface GameParams {
  game: string;
}

export interface MatchParams extends GameParams {
  players: number;
  seed: number;
}

export interface OpenedGame extends GameDefinition {
  options: MatchOptions;
  game: Game;
}

export type Games = Record<string, GameDefinition>;

/** The definition that an AIM's `game` parameter stands for: the files that Access serves, or one of `games`. */
export async function loadGame(
  { params, access }: Pick<Aim<{ params: GameParams }>, 'params' | 'access'>,
  games: Games,
  trial?: Trial,
): Promise<GameDefinition> {
  const files = access.open('game');
  if (files) return readGame(files, trial);
  if (Object.hasOwn(games, params.game)) return games[params.game]!;
  const remedy = /[./\\]/.test(params.game)
    ? 'To take a path, this AIM must declare "game" with the Type "resource".'
    : suggest(params.game, Object.keys(games));
  throw new InputError(`there is no game "${params.game}". ${remedy}`);
}

/** The game as an AIM's parameters set it up, on the map that Access serves if `map` is set. */
export async function openGame(
  aim: Pick<Aim<{ params: MatchParams }>, 'params' | 'access'>,
  games: Games,
  trial?: Trial,
): Promise<OpenedGame> {
  const definition = await loadGame(aim, games, trial);
  const { players, seed } = aim.params;
  const file = aim.access.open('map');
  const map = file && parseDocument(file.name, await file.read(), definition.mapSchema ?? {});
  try {
    const options = { players, seed, map };
    return { ...definition, options, game: definition.create(options) };
  } catch (error) {
    if (file && error instanceof RangeError)
      throw new InputError(`${file.name}: ${error.message}`, { cause: error });
    throw error;
  }
}

/** Throws unless a game that is swapped in, and would begin with `first`, has the columns of the match under way. */
export function checkCarriesOn(game: string, first: Frame, latest: Frame): void {
  const [own, running] = [first, latest].map(({ inputs, actors }) =>
    [...inputs.columns, ...actors.columns].map(({ name }) => name).join(', '),
  );
  if (own !== running)
    throw new InputError(
      `${game}: has the columns ${own}, and the match under way has ${running}. Start a new match for it.`,
    );
}
