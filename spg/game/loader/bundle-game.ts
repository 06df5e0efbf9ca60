// Bundles a user's game into one script with esbuild. No code of the game is run here.
import type { BuildFailure, BuildOptions, OutputFile } from 'esbuild';
import type { Resource } from '../../../aif/sdk/index.js';
import { explainBuildError, UNSUPPORTED_SYNTAX } from './build-errors.js';
import { GameSources } from './game-sources.js';
import { findEntry } from './resolve.js';

export interface GameBundle {
  /** The entry's name, for messages. */
  entryName: string;
  /** The body of a function that takes `require`, asks it only for `GAME_API_URL`, and returns the game. */
  code: string;
  /** The source map of `code` as JSON. */
  sourceMap: string;
  /** The name, for messages, of a source of the map. It is undefined for code that the bundler added. */
  nameOfSource: (source: string) => string | undefined;
}

const COMMON_OPTIONS = {
  ...UNSUPPORTED_SYNTAX,
  bundle: true,
  write: false,
  outfile: 'game.js',
  platform: 'neutral',
  target: 'es2023',
  // Every statement must run as it would in an ES module, and in strict mode.
  treeShaking: false,
  tsconfigRaw: { compilerOptions: { alwaysStrict: true, useDefineForClassFields: true } },
  // Bundling renames classes and functions, and a game may use their `name`, as for a table or an operation.
  keepNames: true,
  logLevel: 'silent',
} satisfies BuildOptions;

let activeBuilds = 0;

/** Runs one build. esbuild works in a child process, which is stopped as soon as no build needs it. */
async function build(sources: GameSources, options: BuildOptions): Promise<OutputFile[]> {
  // It is imported here so that a match of a built-in game never loads it.
  const esbuild = await import('esbuild');
  activeBuilds++;
  try {
    const { outputFiles } = await esbuild.build({ ...options, ...COMMON_OPTIONS, ...sources.buildOptions() });
    return outputFiles;
  } catch (error) {
    const firstError = (error as Partial<BuildFailure>).errors?.[0];
    throw firstError ? explainBuildError(firstError, sources) : error;
  } finally {
    activeBuilds--;
    if (activeBuilds === 0) await esbuild.stop();
  }
}

/** Bundles a game for `GameScript`. */
export async function bundleForWorker(game: Resource): Promise<GameBundle> {
  const sources = new GameSources(game, await findEntry(game));
  const files = await build(sources, {
    format: 'iife',
    globalName: '__gameExports',
    footer: { js: 'return __gameExports.default;' },
    sourcemap: 'external',
    sourcesContent: false,
  });
  const textOf = (ending: string): string => files.find(({ path }) => path.endsWith(ending))!.text;
  return {
    entryName: sources.entryName,
    code: textOf('.js'),
    sourceMap: textOf('.map'),
    nameOfSource: (source) => sources.nameOf(source),
  };
}

/** Bundles a game as one ES module for the player's page, whose server must also serve `GAME_API_URL`. */
export async function bundleForBrowser(game: Resource): Promise<string> {
  const sources = new GameSources(game, await findEntry(game));
  const [module] = await build(sources, { format: 'esm' });
  return module!.text;
}
