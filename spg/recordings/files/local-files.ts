// Lists and opens a recording's files on disk, with errors that name the path.
import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { describeFileError } from '../../../aif/sdk/tools.js';
import { isTableFile, type SourceFile } from '../tables/read-table.js';

const MAX_FILES = 100_000;
const IGNORED_FOLDERS = new Set(['node_modules', '__MACOSX']);

function fileError(path: string, error: unknown): InputError {
  return new InputError(`${path}: ${describeFileError(error)}.`, { cause: error });
}

async function* streamFile(path: string): AsyncGenerator<Uint8Array> {
  try {
    yield* createReadStream(path);
  } catch (error) {
    throw fileError(path, error);
  }
}

async function withPathInError<T>(path: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw fileError(path, error);
  });
}

export async function isFolder(path: string): Promise<boolean> {
  return (await withPathInError(path, stat(path))).isDirectory();
}

/** Hidden files are left out, since they belong to an editor or to a write in progress. */
export async function listFolder(folder: string): Promise<string[]> {
  const names = await withPathInError(folder, readdir(folder));
  return names.filter((name) => !name.startsWith('.') && !IGNORED_FOLDERS.has(name)).sort();
}

export async function localFile(path: string): Promise<SourceFile> {
  const info = await withPathInError(path, stat(path));
  if (!info.isFile()) throw new InputError(`${path}: is not a file. Move it away, or rename it.`);
  return { name: basename(path), shownAs: path, size: info.size, bytes: () => streamFile(path) };
}

/** The files of a folder and of its subfolders. A folder that two links lead to counts once. */
export async function filesUnder(root: string): Promise<SourceFile[]> {
  const files: SourceFile[] = [];
  const seen = new Set<string>();
  // The walk is breadth-first: this list of path prefixes grows while the loop runs.
  const folders = [''];
  for (const prefix of folders) {
    const folder = join(root, prefix);
    const real = await withPathInError(folder, realpath(folder));
    if (seen.has(real)) continue;
    seen.add(real);
    const names = await listFolder(folder);
    if (files.length + folders.length + names.length > MAX_FILES + 1)
      throw new InputError(`${root}: holds over ${MAX_FILES} files. Join some, or give a part of them.`);
    for (const name of names) {
      const path = join(folder, name);
      // A broken link matters only if it is named like a table, and `localFile` then says so.
      const info = await stat(path).catch(() => undefined);
      if (info?.isDirectory()) folders.push(`${prefix}${name}/`);
      else if (info?.isFile() || isTableFile(name))
        files.push({ ...(await localFile(path)), name: prefix + name });
    }
  }
  return files;
}
