import { existsSync, statSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { describeFileError, scratchPath } from '../../../aif/sdk/tools.js';
import type { Layout } from '../../game/layout.generated.js';
import { LAYOUT_FILE } from '../read-tracks.js';

/** Makes a recording, whole or not at all. `fill` writes its CSV files into the folder given, and returns its layout. */
export async function writeRecordingFolder(
  folder: string,
  fill: (scratch: string) => Promise<Layout>,
): Promise<void> {
  if (existsSync(folder) && (!statSync(folder).isDirectory() || (await readdir(folder)).length > 0))
    throw new InputError(`${folder}: is not empty. Give a new folder for the recording.`);
  const scratch = scratchPath(dirname(resolve(folder)));
  await mkdir(scratch, { recursive: true }).catch((error: unknown) => {
    throw new InputError(`${folder}: cannot be written: ${describeFileError(error)}. Give another folder.`, {
      cause: error,
    });
  });
  try {
    const layout = await fill(scratch);
    await writeFile(join(scratch, LAYOUT_FILE), `${JSON.stringify({ version: 1, ...layout }, null, 2)}\n`);
    await rename(scratch, resolve(folder));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
