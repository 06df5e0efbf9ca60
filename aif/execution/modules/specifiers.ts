import { pathToFileURL } from 'node:url';
import { packagePath } from '../../platform/paths.js';

/** Our own build. Its modules need no hook, and are never loaded twice. */
const RUNTIME_URL = pathToFileURL(packagePath('dist/')).href;
const ENTRY_PREFIX = /^aim:\d+:/;

let entryCount = 0;

export function isRuntimeFile(url: string): boolean {
  return url.startsWith(RUNTIME_URL);
}

export function namesRuntime(specifier: string): boolean {
  return /^aif-runtime(\/|$)/.test(specifier);
}

/** Tells the hooks that an AIM is being loaded. No two are alike, since Node remembers what each resolved to. */
export function entrySpecifier(url: string): string {
  return `aim:${++entryCount}:${url}`;
}

export function entryUrl(specifier: string): string | undefined {
  return ENTRY_PREFIX.test(specifier) ? specifier.replace(ENTRY_PREFIX, '') : undefined;
}
