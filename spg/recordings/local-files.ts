import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { InputError } from '../../aif/sdk/index.js';
import { fileFault } from '../../aif/sdk/tools.js';
import { isCsvFile } from './csv.js';
import type { SourceFile } from './read-matches.js';

const MAX_FILES = 100_000;

async function* streamFile(path: string): AsyncGenerator<Uint8Array> {
  try {
    yield* createReadStream(path);
  } catch (error) {
    throw new InputError(`${path}: ${fileFault(error)}.`, { cause: error });
  }
}

async function naming<T>(path: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw new InputError(`${path}: ${fileFault(error)}.`, { cause: error });
  });
}

export async function isFolder(path: string): Promise<boolean> {
  return (await naming(path, stat(path))).isDirectory();
}

/** Hidden files are left out: they are an editor's, or a write in progress. */
export async function listFolder(folder: string): Promise<string[]> {
  const names = (await naming(folder, readdir(folder))).filter((name) => !name.startsWith('.'));
  if (names.length <= MAX_FILES) return names.sort();
  throw new InputError(`${folder}: holds over ${MAX_FILES} files. Join some, or give a part of them.`);
}

export async function localFile(path: string): Promise<SourceFile> {
  const info = await naming(path, stat(path));
  if (!info.isFile()) throw new InputError(`${path}: is not a file. Move it away, or rename it.`);
  return { name: basename(path), shownAs: path, size: info.size, bytes: () => streamFile(path) };
}

export async function csvFilesIn(folder: string): Promise<SourceFile[]> {
  const files: SourceFile[] = [];
  for (const name of (await listFolder(folder)).filter(isCsvFile))
    files.push(await localFile(join(folder, name)));
  return files;
}
