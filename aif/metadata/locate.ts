import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError, suggest } from '../errors.js';
import { aifHome, packagePath } from '../paths.js';
import type { Descriptor } from './descriptor.generated.js';
import { displayPath, Findings } from './findings.js';
import { identifierName, readJsonFile } from './read-descriptor.js';

/** Larger files in a folder are taken to be data. One can still be named by `Path`. */
const MAX_SIFTED_BYTES = 1024 * 1024;

function sizeOfFile(path: string): number {
  try {
    const info = statSync(path);
    return info.isFile() ? info.size : Infinity;
  } catch {
    return Infinity;
  }
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** A descriptor's file, given that or its folder. */
export function descriptorFile(path: string): string {
  return existsSync(join(path, 'aim.json')) ? resolve(path, 'aim.json') : resolve(path);
}

/** A workflow's file, given a path or the name of a built-in workflow. */
export function workflowFile(nameOrPath: string): string {
  const builtIn = packagePath('workflows', `${nameOrPath}.json`);
  const own = descriptorFile(nameOrPath);
  return /^[\w-]+$/.test(nameOrPath) && sizeOfFile(own) === Infinity && existsSync(builtIn) ? builtIn : own;
}

function stem(file: string): string {
  return (basename(file) === 'aim.json' ? basename(dirname(file)) : basename(file, '.json')).toLowerCase();
}

/** Finds AIMs by the name in their `Identifier`, whatever their files are called. */
export class Locator {
  private readonly folders = new Map<string, Map<string, string[]>>();

  /** Looks beside `composite`, then beside the workflow, then among the installed and the built-in AIMs. */
  constructor(private readonly workflow: string) {}

  find(name: string, composite: string): string {
    const places = [dirname(composite), dirname(this.workflow), join(aifHome(), 'aims'), packagePath('aims')];
    for (const folder of places) {
      const files = (this.index(folder).get(name) ?? []).filter((file) => file !== composite);
      const [first, second] = files;
      if (first === undefined) continue;
      const chosen = second === undefined ? first : files.find((file) => stem(file) === name.toLowerCase());
      if (chosen !== undefined) return chosen;
      throw new InputError(
        `${files.map(displayPath).join(' and ')} both define "${name}". Choose one with "Path".`,
      );
    }
    if (this.index(dirname(composite)).get(name)) return composite;
    const known = new Set(places.flatMap((folder) => [...this.index(folder).keys()]));
    throw new InputError(
      `no AIM "${name}" was found beside this file, or among the installed and built-in ones. ${suggest(name, known)}`,
    );
  }

  private index(folder: string): Map<string, string[]> {
    let index = this.folders.get(folder);
    if (index) return index;
    this.folders.set(folder, (index = new Map<string, string[]>()));
    const ignored = new Findings().about('');
    for (const entry of entriesOf(folder)) {
      const file = /\.json$/i.test(entry) ? join(folder, entry) : join(folder, entry, 'aim.json');
      if (sizeOfFile(file) > MAX_SIFTED_BYTES) continue;
      const descriptor = readJsonFile(file, ignored) as Partial<Descriptor> | null | undefined;
      // A file that does not parse goes by its own name, so that its fault is shown to whoever asks for it.
      const name =
        descriptor === undefined ? basename(entry, '.json') : identifierName(descriptor?.Identifier);
      if (name !== undefined) index.set(name, [...(index.get(name) ?? []), file]);
    }
    return index;
  }
}
