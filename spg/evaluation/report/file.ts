import { rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { fileFault, scratchPath, writeAtomically } from '../../../aif/sdk/tools.js';

function refusal(path: string, error: unknown): InputError {
  return new InputError(`${path}: cannot be written: ${fileFault(error)}. Give --report another path.`);
}

/** Refuses a path that a report cannot be saved at. The ending is asked for so that a slip overwrites no data. */
export async function checkReportPath(path: string): Promise<void> {
  if (!/\.html?$/i.test(path))
    throw new InputError(`${path}: is no name for a page. Give --report a file that ends in .html.`);
  try {
    const existing = await stat(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    });
    if (existing && !existing.isFile()) throw new Error('it is a folder or a device');
    const trial = scratchPath(dirname(path));
    await writeAtomically(trial, '');
    await rm(trial);
  } catch (error) {
    throw refusal(path, error);
  }
}

/** An earlier report stays whole until this one is. */
export async function saveReport(path: string, page: string): Promise<void> {
  await writeAtomically(path, page).catch((error: unknown) => Promise.reject(refusal(path, error)));
}
