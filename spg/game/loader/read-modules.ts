import { decodeText, InputError, parseDocument, type Resource } from '../../../aif/sdk/index.js';
import { parseModule, type Request } from './parse-module.js';
import { findEntry, GAME_API, MODULE_ENDING, resolveImport } from './resolve.js';

/** Of the files that the entry reaches. */
export const GAME_LIMITS = { files: 500, bytes: 8 * 1024 * 1024 };

export interface GameModule {
  /** How messages name it. */
  shownAs: string;
  isJson: boolean;
  /** Plain JavaScript, or strict JSON. */
  code: string;
  /** Each `target` is the path of another module, or `GAME_API`. */
  imports: (Request & { target: string })[];
}

export interface GameModules {
  entry: string;
  byPath: Map<string, GameModule>;
}

async function readModule(game: Resource, path: string, isEntry: boolean): Promise<GameModule> {
  const [shownAs, bytes] = [game.describe(path), await game.read(path)];
  if (!MODULE_ENDING.test(path))
    return { shownAs, isJson: true, code: JSON.stringify(parseDocument(shownAs, bytes, {})), imports: [] };
  const { code, requests, hasDefaultExport } = parseModule(shownAs, decodeText(bytes), /ts$/i.test(path));
  if (isEntry && !hasDefaultExport)
    throw new InputError(
      `${shownAs}: has no default export. End it with "export default { layout, controls, create }".`,
    );
  const imports = requests.map((request) => ({
    ...request,
    target: resolveImport(game, path, request.specifier, `${shownAs}: line ${request.line}`),
  }));
  return { shownAs, isJson: false, code, imports };
}

/** A game's entry and all that it reaches, with none of it run. */
export async function readModules(game: Resource): Promise<GameModules> {
  const entry = await findEntry(game);
  const byPath = new Map<string, GameModule>();
  const reached = new Set([entry]);
  let bytes = 0;
  for (const path of reached) {
    bytes += game.files.find((file) => file.path === path)!.size;
    if (reached.size > GAME_LIMITS.files || bytes > GAME_LIMITS.bytes)
      throw new InputError(
        `${game.describe(path)}: takes the game past its limit of ${GAME_LIMITS.files} files and ${GAME_LIMITS.bytes} bytes. Import less, and give large data as its map.`,
      );
    const module = await readModule(game, path, path === entry);
    byPath.set(path, module);
    for (const { target } of module.imports) if (target !== GAME_API) reached.add(target);
  }
  return { entry, byPath };
}
