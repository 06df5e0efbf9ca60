// Node's module hooks, which run in a thread of their own. An AIM's own files are its module and all that this
// reaches by relative imports. They may be TypeScript, and they are loaded anew once any of them has been edited.
import { readFile } from 'node:fs/promises';
import type { LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { codeOf } from '../../platform/errors.js';
import { sha256 } from '../../platform/hash.js';
import { entryUrl, isRuntimeFile, namesRuntime } from './specifiers.js';

const ownUrls = new Set<string>();
/** Node never forgets a URL, so each edition of the files has a query of its own. The first has none. */
let edition = { query: '', hashes: new Map<string, string>(), isStale: false };
let editionCount = 0;

function hashOf(url: string): Promise<string> {
  return readFile(new URL(url)).then(sha256, () => '');
}

async function currentQuery(): Promise<string> {
  const checked = edition;
  for (const [url, hash] of checked.hashes) checked.isStale ||= hash !== (await hashOf(url));
  if (edition.isStale) edition = { query: `?edition=${++editionCount}`, hashes: new Map(), isStale: false };
  return edition.query;
}

/** What to try when a specifier is not found as it stands. */
function fallbackFor(
  specifier: string,
  parentURL = '',
): { specifier: string; parentURL: string } | undefined {
  if (namesRuntime(specifier)) return { specifier, parentURL: import.meta.url };
  // TypeScript has `./x.js` or `./x` for the file x.ts.
  if (ownUrls.has(parentURL) && specifier.startsWith('.'))
    return { specifier: specifier.replace(/(?:\.(m?)js)?$/, '.$1ts'), parentURL };
  return undefined;
}

export const resolve: ResolveHook = async (specifier, context, next) => {
  const { parentURL = '' } = context;
  const entry = entryUrl(specifier);
  let resolved: Awaited<ReturnType<ResolveHook>>;
  try {
    resolved = await next(entry ?? specifier, context);
  } catch (error) {
    const fallback = codeOf(error) === 'ERR_MODULE_NOT_FOUND' && fallbackFor(specifier, parentURL);
    try {
      if (!fallback) throw error;
      resolved = await next(fallback.specifier, { ...context, parentURL: fallback.parentURL });
    } catch (second) {
      // Node remembers a failed import too, and the missing file may be there next time.
      edition.isStale ||= ownUrls.has(parentURL);
      throw namesRuntime(specifier) ? second : error;
    }
  }
  const isOwn = entry !== undefined || (ownUrls.has(parentURL) && /^[.#]/.test(specifier));
  if (!isOwn || !resolved.url.startsWith('file:') || isRuntimeFile(resolved.url)) return resolved;
  const url = new URL(resolved.url);
  url.search ||= entry === undefined ? new URL(parentURL).search : await currentQuery();
  ownUrls.add(url.href);
  return { ...resolved, url: url.href };
};

export const load: LoadHook = async (url, context, next) => {
  if (!ownUrls.has(url)) return next(url, context);
  edition.hashes.set(url, await hashOf(url));
  const filePath = fileURLToPath(url);
  if (!/\.m?ts$/.test(filePath)) {
    const loaded = await next(url, context);
    // What CommonJS requires does not come through here, so we cannot know that it is unchanged.
    edition.isStale ||= loaded.format === 'commonjs';
    return loaded;
  }
  // Sucrase keeps every line where it was, so errors need no source map.
  const { transform } = await import('sucrase');
  const options = { filePath, disableESTransforms: true };
  const { code } = transform(await readFile(filePath, 'utf8'), { ...options, transforms: ['typescript'] });
  return { format: 'module', source: code, shortCircuit: true };
};
