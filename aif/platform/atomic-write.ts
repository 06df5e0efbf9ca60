import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** A path for a temporary file in `folder`. The name is hidden, so that readers of the folder skip it. */
export function scratchPath(folder: string): string {
  return join(folder, `.${randomUUID()}.tmp`);
}

/**
 * Replaces a file. A reader sees either the old file or the whole new one, even if we are killed or the disk
 * fills.
 */
export async function writeAtomically(path: string, data: Uint8Array | string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const scratch = scratchPath(dirname(path));
  try {
    const file = await open(scratch, 'wx');
    try {
      await file.writeFile(data);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(scratch, path);
  } catch (error) {
    await rm(scratch, { force: true });
    throw error;
  }
}
