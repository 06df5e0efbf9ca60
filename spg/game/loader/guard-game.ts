import { InputError, suggest } from '../../../aif/sdk/index.js';
import type { EngineFunction, Game, GameDefinition, MatchOptions } from '../game.js';
import type { Engine, Layout } from '../layout.generated.js';
import { ENGINES } from '../layout.js';
import type { View } from '../view.js';
import { checkDeclarations } from './check-declarations.js';
import type { GameScript } from './game-script.js';
import { guardVisibility } from './guard-visibility.js';
import { botError, engineError, stateError } from './result-errors.js';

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
  const isListOfNames = ([part, names]: [string, unknown]): boolean =>
    ['operations', 'columns'].includes(part) &&
    (names === undefined || (Array.isArray(names) && names.every((name) => typeof name === 'string')));
  if (typeof key !== 'object' || key === null || !Object.entries(key).every(isListOfNames))
    throw new InputError(`${file}: key: must be like { operations: ['goal'], columns: ['score'] }.`);
  const unknownColumn = key.columns?.find((name) => !Object.hasOwn(layout.state, name));
  if (unknownColumn !== undefined)
    throw new InputError(
      `${file}: key.columns: the layout's state has no "${unknownColumn}". ${suggest(unknownColumn, Object.keys(layout.state))}`,
    );
}

function guardView(script: GameScript, view: View): View {
  return {
    help: view.help,
    radius: view.radius,
    predicted: view.predicted,
    largestPicture: view.largestPicture,
    camera: script.withSourceStack(view.camera.bind(view)),
    draw: script.withSourceStack(view.draw.bind(view)),
    overlay: view.overlay && script.withSourceStack(view.overlay.bind(view)),
  };
}

function guardAimbot(script: GameScript, game: Game): Game['aimbot'] {
  if (!game.aimbot) return undefined;
  return script.withSourceStack((frame) => script.withSourceStack(game.aimbot!(frame)));
}

/** Sets a user's game up and validates all that it returns, so that an error is reported where it is made. */
export function guardGame(script: GameScript, definition: GameDefinition, options: MatchOptions): Game {
  const file = script.entryName;
  const { layout } = definition;
  const game = script.call('create', () => definition.create(options));
  checkParts(file, game);
  checkKey(file, layout, game.key);
  checkDeclarations(file, game);
  const guardEngine = (engine: Engine): EngineFunction => {
    return (frame) =>
      script.callChecked(
        `the ${engine} engine, at tick ${frame.tick},`,
        () => game.engines[engine](frame),
        (result) => engineError(layout, result, frame.actors.ids),
      );
  };
  return {
    initialState: () =>
      script.callChecked(
        'initialState',
        () => game.initialState(),
        (state) => stateError(layout, state, options.players),
      ),
    engines: {
      behaviour: guardEngine('behaviour'),
      physics: guardEngine('physics'),
      rules: guardEngine('rules'),
    },
    bots(frame) {
      const play = script.callChecked(
        'bots',
        () => game.bots(frame),
        (bot) => (typeof bot === 'function' ? undefined : 'no function. Return (player, tick) => inputs.'),
      );
      return (player, tick) =>
        script.callChecked(
          'a bot',
          () => play(player, tick),
          (values) => botError(layout, values),
        );
    },
    aimbot: guardAimbot(script, game),
    longestStep: game.longestStep,
    reach: game.reach,
    reads: game.reads,
    key: game.key,
    view: game.view && guardView(script, game.view),
    visibility: game.visibility === undefined ? undefined : guardVisibility(script, game.visibility),
  };
}
