import { posix } from 'node:path';
import { InputError, type Resource } from '../../../aif/sdk/index.js';
import { type GameModule, readModules } from './read-modules.js';
import { GAME_API, MODULE_ENDING } from './resolve.js';

const API_URL = '/spg/game/index.js';

function servedPath(path: string): string {
  return path.replace(MODULE_ENDING, '.js').replace(/\.json$/i, '.json');
}

/** A browser takes neither a package's name nor a path without its ending, and must be told what is JSON. */
function clauseFor(importer: string, target: string): string {
  if (target === GAME_API) return `"${API_URL}";`;
  const path = posix.relative(`/${posix.dirname(importer)}`, `/${servedPath(target)}`);
  const url = `./${path.split('/').map(encodeURIComponent).join('/')}`;
  return `"${url}"${MODULE_ENDING.test(target) ? '' : ' with { type: "json" }'};`;
}

function withUrls(path: string, { code, imports }: GameModule): string {
  return imports.reduceRight(
    (text, { start, end, target }) => text.slice(0, start) + clauseFor(path, target) + text.slice(end),
    code,
  );
}

/**
 * A game as a page imports it: JavaScript and JSON by relative path, and only what the entry reaches. The paths are
 * not URL-encoded. The page's server must also serve this package's `/spg/game/index.js`.
 */
export async function browserModules(game: Resource): Promise<{ entry: string; files: Map<string, string> }> {
  const { entry, byPath } = await readModules(game);
  const files = new Map<string, string>();
  for (const [path, module] of byPath) {
    if (files.has(servedPath(path)))
      throw new InputError(
        `${module.shownAs}: a browser would get it as ${servedPath(path)}, like another file of the game. Rename one.`,
      );
    files.set(servedPath(path), withUrls(path, module));
  }
  return { entry: servedPath(entry), files };
}
