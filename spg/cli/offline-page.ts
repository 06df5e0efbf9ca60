import { InputError, suggest } from '../../aif/sdk/index.js';
import { listen } from '../../aif/sdk/servers.js';
import { withInterrupts } from '../../aif/sdk/tools.js';
import { type Games, openGame } from '../game/loader/open-game.js';
import { describeMatch } from '../server/gateway/describe-match.js';
import { createPageServer } from '../server/gateway/page-server.js';
import { gameAccess } from './game-access.js';
import { wholeNumber } from './whole-number.js';

const DEFAULTS = { game: 'arena', map: '', players: '8', seed: '1', host: '127.0.0.1', port: '0' };

/** Serves the page, which then plays by itself, until Ctrl-C. */
export async function serveOffline(
  set: Record<string, string>,
  games: Games,
  onLink: (link: string) => void,
): Promise<void> {
  const unknown = Object.keys(set).find((name) => !Object.hasOwn(DEFAULTS, name));
  if (unknown !== undefined)
    throw new InputError(
      `--set ${unknown}: offline play has no such parameter. ${suggest(unknown, Object.keys(DEFAULTS))}`,
    );
  const given = { ...DEFAULTS, ...set };
  const parseWhole = (name: keyof typeof given, min: number, max: number): number => {
    try {
      return wholeNumber(min, max)(given[name]);
    } catch (cause) {
      throw new InputError(`--set ${name}: ${(cause as Error).message}`, { cause });
    }
  };
  const { game, map, host } = given;
  const params = { game, players: parseWhole('players', 1, 1000), seed: parseWhole('seed', 0, 2 ** 32 - 1) };
  const aim = { params, access: await gameAccess(games, game, map) };
  const server = createPageServer({
    host,
    ...(await describeMatch(aim, await openGame(aim, games), 'offline')),
  });
  const address = await listen(server, host, parseWhole('port', 0, 65_535));
  await withInterrupts(
    () => server.close().closeAllConnections(),
    () =>
      new Promise((resolve) => {
        server.on('close', resolve);
        onLink(`http://${address}/`);
      }),
  );
}
