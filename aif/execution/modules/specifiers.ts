import { pathToFileURL } from 'node:url';
import { packagePath } from '../../platform/paths.js';

/** This package's own build. Its modules need no hook, and are never reloaded. */
const RUNTIME_URL = pathToFileURL(packagePath('dist/')).href;
const ENTRY_PREFIX = /^aim:\d+:/;

let entryCount = 0;

export function isRuntimeFile(url: string): boolean {
  return url.startsWith(RUNTIME_URL);
}

export function namesRuntime(specifier: string): boolean {
  return /^aif-runtime(\/|$)/.test(specifier);
}

/** Marks a URL as an AIM's entry point, for the hooks. Each result is unique, because Node caches resolutions. */
export function entrySpecifier(url: string): string {
  return `aim:${++entryCount}:${url}`;
}

/** The URL in a result of `entrySpecifier`. Undefined for any other specifier. */
export function entryUrl(specifier: string): string | undefined {
  return ENTRY_PREFIX.test(specifier) ? specifier.replace(ENTRY_PREFIX, '') : undefined;
}
