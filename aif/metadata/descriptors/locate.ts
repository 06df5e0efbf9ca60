import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError, nearest } from '../../platform/errors.js';
import { aifHome, packagePath } from '../../platform/paths.js';
import { findInstalled, installedNames } from '../../store/installed.js';
import type { Descriptor } from '../descriptor.generated.js';
import { displayPath, FindingCollector } from '../findings.js';
import { identifierName } from '../shapes/identifier.js';
import { readJsonFile } from './read-descriptor.js';

/** A folder search skips larger files, which are taken to be data. `Path` can still name one. */
const MAX_INDEXED_BYTES = 1024 * 1024;

/** Infinity if the path is not a file. */
function sizeOfFile(path: string): number {
  try {
    const info = statSync(path);
    return info.isFile() ? info.size : Infinity;
  } catch {
    return Infinity;
  }
}

export function isFile(path: string): boolean {
  return sizeOfFile(path) < Infinity;
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** An implementation that is a JSON file is a descriptor, and any other is code. */
export function isDescriptor(file: string): boolean {
  return /\.json$/i.test(file);
}

/** The path of a descriptor, given that path or the folder that holds an aim.json. */
export function descriptorFile(path: string): string {
  return existsSync(join(path, 'aim.json')) ? resolve(path, 'aim.json') : resolve(path);
}

/** A workflow's file, given a path, or the name of a built-in workflow or an installed AIM. */
export function workflowFile(nameOrPath: string): string {
  const builtIn = packagePath('workflows', `${nameOrPath}.json`);
  const own = descriptorFile(nameOrPath);
  if (isFile(own)) return own;
  if (/^[\w-]+$/.test(nameOrPath) && existsSync(builtIn)) return builtIn;
  const installed = findInstalled(nameOrPath);
  return installed !== undefined && isDescriptor(installed) ? installed : own;
}

function stem(file: string): string {
  return (basename(file) === 'aim.json' ? basename(dirname(file)) : basename(file, '.json')).toLowerCase();
}

/** Finds AIMs by the name in their `Identifier`, whatever their files are called. */
export class Locator {
  private readonly folders = new Map<string, Map<string, string[]>>();

  constructor(private readonly workflowFolder: string) {}

  /** Looks beside `composite`, then beside the workflow, then among the installed and the built-in AIMs. */
  find(name: string, composite: string): string {
    const nearbyFolders = [dirname(composite), this.workflowFolder];
    const file =
      this.findIn(dirname(composite), name, composite) ??
      this.findIn(this.workflowFolder, name, composite) ??
      this.installed(name, composite) ??
      this.builtIn(name, composite);
    if (file !== undefined) return file;
    // Only the composite itself has this name. The loader then reports that it contains itself.
    if (this.index(dirname(composite)).get(name)) return composite;
    const beside = nearbyFolders
      .flatMap((folder) => [...this.index(folder)])
      .filter(([, files]) => !files.includes(composite));
    const suggestion = nearest(name, [...beside.map(([other]) => other), ...this.sharedNames()]);
    throw new InputError(
      `no AIM "${name}" was found beside this file, or among the installed and built-in ones. ` +
        (suggestion === undefined ? '' : `Did you mean "${suggestion}"? `) +
        'Put its descriptor beside this file, or give it an implementation with --swap.',
    );
  }

  installed(name: string, except?: string): string | undefined {
    const file = findInstalled(name);
    return file !== undefined && file !== except ? file : this.findIn(join(aifHome(), 'aims'), name, except);
  }

  builtIn(name: string, except?: string): string | undefined {
    return this.findIn(packagePath('aims'), name, except);
  }

  /** The AIMs that any workflow can use. */
  sharedNames(): string[] {
    const folders = [join(aifHome(), 'aims'), packagePath('aims')];
    return [...installedNames(), ...folders.flatMap((folder) => [...this.index(folder).keys()])];
  }

  private findIn(folder: string, name: string, except: string | undefined): string | undefined {
    const files = (this.index(folder).get(name) ?? []).filter((file) => file !== except);
    if (files.length < 2) return files[0];
    const chosen = files.find((file) => stem(file) === name.toLowerCase());
    if (chosen !== undefined) return chosen;
    throw new InputError(
      `${files.map(displayPath).join(' and ')} both define "${name}". Choose one with "Path".`,
    );
  }

  /** The descriptor files in a folder, by the name of the AIM that each defines. */
  private index(folder: string): Map<string, string[]> {
    let index = this.folders.get(folder);
    if (index) return index;
    this.folders.set(folder, (index = new Map<string, string[]>()));
    const ignored = new FindingCollector().reporterFor('');
    for (const entry of entriesOf(folder)) {
      const file = isDescriptor(entry) ? join(folder, entry) : join(folder, entry, 'aim.json');
      if (sizeOfFile(file) > MAX_INDEXED_BYTES) continue;
      const descriptor = readJsonFile(file, ignored) as Partial<Descriptor> | null | undefined;
      // A file that does not parse is listed under its own name, so that whoever asks for that AIM sees its error.
      const name =
        descriptor === undefined ? basename(entry, '.json') : identifierName(descriptor?.Identifier);
      if (name !== undefined) index.set(name, [...(index.get(name) ?? []), file]);
    }
    return index;
  }
}
