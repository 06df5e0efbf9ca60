import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import {
  checkOutput,
  describeFileError,
  OutputFile,
  type OutputKind,
  writeOutput,
} from '../../../aif/sdk/tools.js';

const PAGE: OutputKind = {
  name: 'an HTML page',
  option: '--report',
  matches: (head) => /^\s*<(!doctype html|html)\b/i.test(head),
};

function toInputError(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  return new InputError(
    `${path}: cannot be written: ${describeFileError(error)}. Give --report another path.`,
  );
}

/** Throws if a report cannot be saved at a path. The name must end in .html, because a browser goes by the extension. */
export async function checkReportPath(path: string): Promise<void> {
  if (!/\.html?$/i.test(path))
    throw new InputError(`${path}: is no name for a page. Give --report a file that ends in .html.`);
  try {
    const existing = await checkOutput(path, PAGE);
    if (existing?.isDirectory()) throw new Error('it is a folder');
    // Opening a named pipe as a trial would make its reader think that the page has ended.
    if (existing?.isFIFO()) return;
    await mkdir(dirname(path), { recursive: true });
    await (await OutputFile.open(path, PAGE)).close();
  } catch (error) {
    throw toInputError(path, error);
  }
}

/** An earlier report at the path is replaced only once the new one is complete. */
export async function saveReport(path: string, page: string): Promise<void> {
  await writeOutput(path, PAGE, page).catch((error: unknown) => Promise.reject(toInputError(path, error)));
}
