import { InputError, suggest } from '../../../aif/sdk/index.js';
import type { EngineFunction, Game, GameDefinition, MatchOptions } from '../game.js';
import type { Engine, Layout } from '../layout.generated.js';
import { ENGINES } from '../layout.js';
import type { Blame } from './blame.js';
import { botFault, engineFault, stateFault } from './result-faults.js';

function hasFunction(game: unknown, path: string): boolean {
  const part = path.split('.').reduce((owner, name) => (owner as Record<string, unknown>)?.[name], game);
  return typeof part === 'function';
}

function checkParts(file: string, game: Game | undefined): void {
  const missing = [
    'initialState',
    ...ENGINES.map((engine) => `engines.${engine}`),
    'bots',
    ...(game?.view ? ['view.camera', 'view.draw'] : []),
  ].find((path) => !hasFunction(game, path));
  if (missing !== undefined)
    throw new InputError(`${file}: what "create" returns has no function "${missing}". Add it.`);
  const extra = Object.keys(game!.engines).find((name) => !(ENGINES as string[]).includes(name));
  if (extra !== undefined)
    throw new InputError(
      `${file}: engines.${extra}: would never run. Call it from one of ${ENGINES.join(', ')}, or make it an AIM of its own.`,
    );
}

function checkKey(file: string, layout: Layout, key: Game['key']): void {
  if (key === undefined) return;
  const isNames = ([part, names]: [string, unknown]): boolean =>
    ['operations', 'columns'].includes(part) &&
    (names === undefined || (Array.isArray(names) && names.every((name) => typeof name === 'string')));
  if (typeof key !== 'object' || key === null || !Object.entries(key).every(isNames))
    throw new InputError(`${file}: key: must be like { operations: ['goal'], columns: ['score'] }.`);
  const stray = key.columns?.find((name) => !Object.hasOwn(layout.state, name));
  if (stray !== undefined)
    throw new InputError(
      `${file}: key.columns: the layout's state has no "${stray}". ${suggest(stray, Object.keys(layout.state))}`,
    );
}

/** Sets a game up, and checks all that it returns from then on, so that a fault is told where it is made. */
export function guardGame(
  file: string,
  definition: GameDefinition,
  options: MatchOptions,
  blame: Blame,
): Game {
  const { layout } = definition;
  const game = blame('create', () => definition.create(options));
  checkParts(file, game);
  checkKey(file, layout, game.key);
  const checked = <Result>(
    part: string,
    run: () => Result,
    faultOf: (result: Result) => string | undefined,
  ): Result =>
    blame(part, () => {
      const result = run();
      const fault = faultOf(result);
      if (fault !== undefined) throw new InputError(`${file}: ${part} returned ${fault}`);
      return result;
    });
  const guardEngine = (engine: Engine): EngineFunction => {
    return (frame) =>
      checked(
        `the ${engine} engine, at tick ${frame.tick},`,
        () => game.engines[engine](frame),
        (result) => engineFault(layout, result, frame.actors.ids),
      );
  };
  return {
    initialState: () =>
      checked(
        'initialState',
        () => game.initialState(),
        (state) => stateFault(layout, state, options.players),
      ),
    engines: {
      behaviour: guardEngine('behaviour'),
      physics: guardEngine('physics'),
      rules: guardEngine('rules'),
    },
    bots(frame) {
      const play = checked(
        'bots',
        () => game.bots(frame),
        (bot) => (typeof bot === 'function' ? undefined : 'no function. Return (player, tick) => inputs.'),
      );
      return (player, tick) =>
        checked(
          'a bot',
          () => play(player, tick),
          (values) => botFault(layout, values),
        );
    },
    aimbot: game.aimbot?.bind(game),
    longestStep: game.longestStep,
    key: game.key,
    view: game.view,
  };
}
