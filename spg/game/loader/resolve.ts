// Decides which of a game's files is its entry, and which file each import means.
import { posix } from 'node:path';
import { InputError, parseDocument, type Resource, suggest } from '../../../aif/sdk/index.js';

/** The one module of this package that a game may import. */
export const GAME_API = 'aif-runtime/game';
export const MODULE_ENDING = /\.m?[jt]s$/i;

const ENDINGS = ['.js', '.mjs', '.ts', '.mts'];
const ENDINGS_IN_WORDS = '.js, .mjs, .ts or .mts';
/** The names of `GAME_API`. The relative one is what a copy of a built-in game imports. */
const API_SPECIFIERS = /^(aif-runtime\/(game|spg)|(\.\.\/)+spg\/game\/index\.js)$/;

function isImportable(path: string): boolean {
  return MODULE_ENDING.test(path) || /\.json$/i.test(path);
}

/** TypeScript imports x.ts as `./x.js` or `./x`. Case is ignored as a last resort, as Windows and macOS ignore it. */
function findFile({ files }: Resource, path: string): string | undefined {
  const candidates = [
    path,
    path.replace(/\.(m?)js$/i, '.$1ts'),
    ...[path, posix.join(path, 'index')].flatMap((stem) => ENDINGS.map((ending) => stem + ending)),
  ];
  const paths = files.map((file) => file.path);
  return (
    candidates.find((candidate) => paths.includes(candidate)) ??
    candidates.flatMap((candidate) =>
      paths.filter((existing) => existing.toLowerCase() === candidate.toLowerCase()),
    )[0]
  );
}

/** The main module in a package's `exports`, which may nest conditions. */
function mainExport(exports: unknown): string | undefined {
  if (typeof exports === 'string') return exports;
  if (typeof exports !== 'object' || exports === null) return undefined;
  const { '.': main, import: imported, default: fallback } = exports as Record<string, unknown>;
  return mainExport(main ?? imported ?? fallback);
}

async function packageMain(folder: Resource): Promise<string | undefined> {
  if (!folder.files.some(({ path }) => path === 'package.json')) return undefined;
  const { exports, main } = parseDocument<{ exports?: unknown; main?: string }>(
    folder.describe('package.json'),
    await folder.read('package.json'),
    { type: 'object', properties: { main: { type: 'string' } } },
  );
  return mainExport(exports) ?? main;
}

/** The module whose default export is the game. */
export async function findEntry(game: Resource): Promise<string> {
  const main = game.isFolder ? await packageMain(game) : undefined;
  const entry = game.isFolder ? findFile(game, posix.normalize(main ?? '.')) : game.files[0]!.path;
  if (entry !== undefined && MODULE_ENDING.test(entry)) return entry;
  if (!game.isFolder)
    throw new InputError(
      `${game.name}: is not a game. Give a ${ENDINGS_IN_WORDS} file, or a folder of them.`,
    );
  throw new InputError(
    main === undefined
      ? `${game.name}: has no index${ENDINGS_IN_WORDS}. Add one, or name the game's module as "main" in a package.json.`
      : `${game.describe('package.json')}: names "${main}", which is no ${ENDINGS_IN_WORDS} file in this folder. Build it, or name the source.`,
  );
}

/** The path of one of the game's files, or `GAME_API`; or else why the import is refused. */
type Resolution = { path: string } | { error: string };

export function resolveImport(game: Resource, importer: string, specifier: string): Resolution {
  const isRelative = /^\.\.?(\/|$)/.test(specifier);
  const path = posix.join(posix.dirname(importer), specifier);
  const found = isRelative ? findFile(game, path) : undefined;
  if (found !== undefined && isImportable(found)) return { path: found };
  if (found !== undefined) return { error: `only .json, ${ENDINGS_IN_WORDS} files can be imported.` };
  if (API_SPECIFIERS.test(specifier)) return { path: GAME_API };
  if (!isRelative)
    return {
      error: `a game also runs in a browser, so it imports only its own files and "${GAME_API}". Copy what it needs into its folder.`,
    };
  if (!game.isFolder) return { error: 'the game was given as one file. Give its folder.' };
  if (/^\.\.(\/|$)/.test(path)) return { error: `it is outside ${game.name}. Move it into that folder.` };
  const importable = game.files.map((file) => file.path).filter(isImportable);
  return { error: `there is no such file. ${suggest(path, importable)}` };
}
