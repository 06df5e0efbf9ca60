import { type Aim, InputError, parseDocument, suggest } from '../../../aif/sdk/index.js';
import type { Game, GameDefinition, MatchOptions } from '../game.js';
import type { Frame } from '../messages/wire.generated.js';
import { readGame, type ReadGameOptions } from './read-game.js';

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

/** The built-in games, by name. */
export type Games = Record<string, GameDefinition>;

/** Loads the game that an AIM's `game` parameter names: a user's files, which Access serves, or a built-in game. */
export async function loadGame(
  { params, access }: Pick<Aim<{ params: GameParams }>, 'params' | 'access'>,
  games: Games,
  readOptions?: ReadGameOptions,
): Promise<GameDefinition> {
  const files = access.open('game');
  if (files) return readGame(files, readOptions);
  if (Object.hasOwn(games, params.game)) return games[params.game]!;
  const remedy = /[./\\]/.test(params.game)
    ? 'To take a path, this AIM must declare "game" with the Type "resource".'
    : suggest(params.game, Object.keys(games));
  throw new InputError(`there is no game "${params.game}". ${remedy}`);
}

/** Loads the game and sets a match up from an AIM's parameters, on the map that Access serves if `map` is set. */
export async function openGame(
  aim: Pick<Aim<{ params: MatchParams }>, 'params' | 'access'>,
  games: Games,
  readOptions?: ReadGameOptions,
): Promise<OpenedGame> {
  const definition = await loadGame(aim, games, readOptions);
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

function listColumns({ inputs, actors }: Frame): string {
  return [...inputs.columns, ...actors.columns].map(({ name }) => name).join(', ');
}

/** Throws unless a game that is swapped in, whose initial frame is `first`, has the columns of the running match. */
export function checkSameColumns(game: string, first: Frame, latest: Frame): void {
  const incoming = listColumns(first);
  const running = listColumns(latest);
  if (incoming !== running)
    throw new InputError(
      `${game}: has the columns ${incoming}, and the match under way has ${running}. Start a new match for it.`,
    );
}
