import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { describeFileError, InputError } from '../../platform/errors.js';
import { packagePath } from '../../platform/paths.js';

/** The file that holds the code, by language. Each has a folder in templates/. */
export const LANGUAGES = { typescript: 'index.ts', python: 'main.py' } as const;
export type Language = keyof typeof LANGUAGES;

const MAX_NAME_LENGTH = 60;

export interface Scaffold {
  folder: string;
  /** The AIM's name in its descriptor. */
  name: string;
  files: string[];
}

/** Derives the AIM's name from its folder's, without the characters that a name cannot have. */
function nameFor(folder: string): string {
  const words = basename(resolve(folder)).match(/[\p{L}\p{N}_]+/gu) ?? ['aim'];
  return words.join('-').slice(0, MAX_NAME_LENGTH);
}

/**
 * Fills in the templates. A leading `_` is dropped from a file's name: it keeps npm and other tools from acting
 * on the template.
 */
async function render(language: Language, name: string): Promise<Map<string, string>> {
  const values: Record<string, string> = {
    name,
    packageName: (name.toLowerCase().match(/[a-z\d]+/g) ?? ['aim']).join('-'),
    code: LANGUAGES[language],
    runtime: JSON.stringify(packagePath()).slice(1, -1),
  };
  const files = new Map<string, string>();
  for (const folder of ['common', language]) {
    for (const entry of await readdir(packagePath('templates', folder), { withFileTypes: true })) {
      if (!entry.isFile()) continue;
      const template = await readFile(packagePath('templates', folder, entry.name), 'utf8');
      const text = template.replace(/{{(\w+)}}/g, (_, key: string) => values[key]!);
      files.set(entry.name.replace(/^_/, ''), text);
    }
  }
  return files;
}

/** Writes a small AIM into `folder`. If any of its files is there already, it writes none. */
export async function scaffoldAim(folder: string, language: Language): Promise<Scaffold> {
  const name = nameFor(folder);
  const files = await render(language, name);
  const names = [...files.keys()].sort();
  const taken = names.filter((file) => existsSync(join(folder, file)));
  if (taken.length > 0) {
    throw new InputError(
      `${folder}: already has ${taken.join(', ')}. Nothing was written. Choose another folder.`,
    );
  }
  try {
    await mkdir(folder, { recursive: true });
    for (const [file, text] of files) await writeFile(join(folder, file), text, { flag: 'wx' });
  } catch (error) {
    throw new InputError(`${folder}: ${describeFileError(error)}. Choose another folder.`, { cause: error });
  }
  return { folder: resolve(folder), name, files: names };
}
