import { readdirSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';

/** Whether `path` is `folder` or lies below it, by their names alone. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}

/** A folder, or the one folder that it holds, as an archive usually has it. */
export function archiveRoot(folder: string): string {
  // macOS adds "._NAME" beside each entry that has attributes.
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('._'));
  return entries.length === 1 && entries[0]!.isDirectory() ? join(folder, entries[0]!.name) : folder;
}
