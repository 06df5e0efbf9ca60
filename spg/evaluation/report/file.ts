import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { scratchPath } from '../../../aif/sdk/tools.js';

const FAULTS: Record<string, string> = {
  EACCES: 'permission denied',
  EEXIST: 'part of this path is a file',
  ENOTDIR: 'part of this path is a file',
  ENAMETOOLONG: 'the name is too long',
  ENOSPC: 'the disk is full',
  EROFS: 'the file system is read-only',
};

/** Writes `text` beside `path`, and hands that scratch file to `finish`. */
async function writeBeside(
  path: string,
  text: string,
  finish: (scratch: string) => Promise<void>,
): Promise<void> {
  const scratch = scratchPath(dirname(path));
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(scratch, text);
    await finish(scratch);
  } catch (error) {
    await rm(scratch).catch(() => undefined);
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new InputError(
      `${path}: cannot be written: ${FAULTS[code] ?? message}. Give --report another path.`,
    );
  }
}

/** Refuses a path that a report cannot be saved at. The ending is asked for so that a slip overwrites no data. */
export async function checkReportPath(path: string): Promise<void> {
  if (!/\.html?$/i.test(path))
    throw new InputError(`${path}: is no name for a page. Give --report a file that ends in .html.`);
  await writeBeside(path, '', async (scratch) => {
    await rm(scratch);
    const existing = await stat(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    });
    if (existing && !existing.isFile()) throw new Error('it is a folder or a device');
  });
}

/** An earlier report stays whole until this one is. */
export function saveReport(path: string, page: string): Promise<void> {
  return writeBeside(path, page, (scratch) => rename(scratch, path));
}
