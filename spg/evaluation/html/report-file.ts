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

function refusal(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  return new InputError(
    `${path}: cannot be written: ${describeFileError(error)}. Give --report another path.`,
  );
}

/** Refuses a path that a report cannot be saved at. A browser goes by the ending. */
export async function checkReportPath(path: string): Promise<void> {
  if (!/\.html?$/i.test(path))
    throw new InputError(`${path}: is no name for a page. Give --report a file that ends in .html.`);
  try {
    const existing = await checkOutput(path, PAGE);
    if (existing?.isDirectory()) throw new Error('it is a folder');
    // A pipe's reader would take a trial for the end of the page.
    if (existing?.isFIFO()) return;
    await mkdir(dirname(path), { recursive: true });
    await (await OutputFile.open(path, PAGE)).close();
  } catch (error) {
    throw refusal(path, error);
  }
}

/** An earlier report stays whole until this one is. */
export async function saveReport(path: string, page: string): Promise<void> {
  await writeOutput(path, PAGE, page).catch((error: unknown) => Promise.reject(refusal(path, error)));
}
