import { randomUUID } from 'node:crypto';
import { posix, resolve } from 'node:path';
import type { BuildOptions, OnLoadArgs, OnLoadResult, OnResolveArgs, OnResolveResult } from 'esbuild';
import { decodeText, InputError, parseDocument, type Resource } from '../../../aif/sdk/index.js';
import * as gameApi from '../index.js';
import { GAME_API, MODULE_ENDING, resolveImport } from './resolve.js';

/** The only import that is left in a bundle. A page fetches it, and a worker answers it with the module itself. */
export const GAME_API_URL = '/spg/game/index.js';
export const GAME_API_NAMES = Object.keys(gameApi);
export const NO_REQUIRE = 'a game cannot use require(). Use an import statement.';
export const NO_DYNAMIC_IMPORT = 'a game cannot use import(). Use an import statement.';

/** The limits count only the files that the entry reaches. */
const MAX_FILES = 500;
const MAX_BYTES = 8 * 1024 * 1024;

const NAMESPACE = 'game';
/** esbuild treats a file with this ending as an ES module, and so never guesses that one is CommonJS. */
const ESM_ENDING = '.mjs';

/**
 * For an import() or require() of a computed path, esbuild asks no plugin and searches the disk. It is sent to a
 * folder that does not exist, and that is too deep for "../" to lead out of.
 */
const MISSING_FOLDER = resolve('/', randomUUID(), 'x/'.repeat(32));

/** The path of a game's file, given the id by which esbuild's messages and source maps name it. */
function pathOf(moduleId: string): string | undefined {
  return new RegExp(`^${NAMESPACE}:(.*)\\${ESM_ENDING}`, 's').exec(moduleId)?.[1];
}

/**
 * esbuild follows a sourceMappingURL comment, even to a file on the disk, and errors would then lose their place in
 * the game's own files. The escape disables such a comment, and leaves the value of a string as it was.
 */
function withoutSourceMapLinks(code: string): string {
  return code.replace(/(?<=[#@] sourceMappingURL)=/g, '\\x3d');
}

/** Serves a game's files to one esbuild build. They come from Access, since a worker may have no disk. */
export class GameSources {
  readonly entryName: string;
  /** For each importing file, the specifier by which it imports each other file. */
  private readonly specifiers = new Map<string, Map<string, string>>();
  private readonly loadedPaths = new Set<string>();
  private loadedBytes = 0;
  private limitError: InputError | undefined;

  constructor(
    private readonly game: Resource,
    private readonly entry: string,
  ) {
    this.entryName = game.describe(entry);
  }

  /** The build starts from a stub that passes the entry's default export on, so that it fails if there is none. */
  buildOptions(): Pick<BuildOptions, 'stdin' | 'plugins'> {
    return {
      stdin: { contents: 'export { default } from "entry";' },
      plugins: [
        {
          name: NAMESPACE,
          setup: (build) => {
            build.onResolve({ filter: /.*/ }, (request) => this.resolve(request));
            build.onLoad({ filter: /.*/ }, async (request) => ({
              ...(await this.load(request)),
              resolveDir: MISSING_FOLDER,
            }));
          },
        },
      ],
    };
  }

  /** How messages name one of esbuild's modules. It is undefined unless the module is a file of the game. */
  nameOf(moduleId: string): string | undefined {
    const path = pathOf(moduleId);
    return path === undefined || path === GAME_API ? undefined : this.game.describe(path);
  }

  /** What one of esbuild's modules wrote in order to import another. */
  specifierOf(importerId: string, importedId: string): string | undefined {
    return this.specifiers.get(pathOf(importerId) ?? '')?.get(pathOf(importedId) ?? '');
  }

  private resolve({ path: specifier, importer, namespace, kind }: OnResolveArgs): OnResolveResult {
    if (namespace !== NAMESPACE) return { namespace: NAMESPACE, path: this.entry + ESM_ENDING };
    const importerPath = importer.slice(0, -ESM_ENDING.length);
    // A call of require() stays in the bundle, and fails if it is ever made.
    if (importerPath === GAME_API || kind === 'require-call') return { external: true };
    // esbuild adds the file and line of the import to an error that is returned.
    if (kind === 'dynamic-import') return { errors: [{ text: NO_DYNAMIC_IMPORT }] };

    const resolution = resolveImport(this.game, importerPath, specifier);
    if ('error' in resolution)
      return { errors: [{ text: `cannot import "${specifier}": ${resolution.error}` }] };
    const specifiers = this.specifiers.get(importerPath) ?? new Map<string, string>();
    this.specifiers.set(importerPath, specifiers.set(resolution.path, specifier));
    return { namespace: NAMESPACE, path: resolution.path + ESM_ENDING };
  }

  private async load({ path: moduleId, with: attributes }: OnLoadArgs): Promise<OnLoadResult> {
    const path = moduleId.slice(0, -ESM_ENDING.length);
    // Listing the API's names lets esbuild refuse an import of any other.
    if (path === GAME_API)
      return { contents: `export { ${GAME_API_NAMES.join(', ')} } from "${GAME_API_URL}";` };
    // esbuild would make a second copy of JSON that is imported both with and without `with { type: 'json' }`.
    if (attributes['type'] === 'json')
      return { contents: `export { default } from ${JSON.stringify(`./${posix.basename(path)}`)};` };

    this.checkLimits(path);
    const bytes = await this.game.read(path);
    if (MODULE_ENDING.test(path))
      return { contents: withoutSourceMapLinks(decodeText(bytes)), loader: /ts$/i.test(path) ? 'ts' : 'js' };
    // Our own parser reads JSON, since it also takes comments and other encodings.
    const json = JSON.stringify(parseDocument(this.game.describe(path), bytes, {}));
    return { contents: `export default JSON.parse(${JSON.stringify(json)});` };
  }

  /** Files load concurrently, so every load after a limit is passed fails with the error of the file that passed it. */
  private checkLimits(path: string): void {
    if (!this.loadedPaths.has(path))
      this.loadedBytes += this.game.files.find((file) => file.path === path)!.size;
    this.loadedPaths.add(path);
    if (this.loadedPaths.size <= MAX_FILES && this.loadedBytes <= MAX_BYTES) return;
    this.limitError ??= new InputError(
      `${this.game.describe(path)}: takes the game past its limit of ${MAX_FILES} files and ${MAX_BYTES} bytes. Import less, and give large data as its map.`,
    );
    throw this.limitError;
  }
}
