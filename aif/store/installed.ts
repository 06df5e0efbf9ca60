import { existsSync, realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { describeFileError, InputError } from '../platform/errors.js';
import {
  CURRENT_FILE,
  FILES_FOLDER,
  foldersIn,
  isValidName,
  readCurrentHash,
  readManifest,
  SHORT_HASH_LENGTH,
  shortHash,
  storeFolder,
} from './layout.js';
import { firstChange, hashPackage, listFiles, type Listing } from './listing.js';

// Descriptor lookup imports this file, so it must not import the descriptor loader.

const IN_A_STORE = new RegExp(`^(.*?/store/[^/]+/[0-9a-f]{${SHORT_HASH_LENGTH}})/${FILES_FOLDER}(?:/|$)`);

export function isInstalled(name: string): boolean {
  return isValidName(name) && existsSync(storeFolder(name, CURRENT_FILE));
}

export function installedNames(): string[] {
  return foldersIn(storeFolder()).filter(isInstalled);
}

/** The folder of the version that `NAME` or `NAME@HASHPREFIX` stands for. Undefined if the name is unknown. */
export function findVersion(nameOrPinned: string): string | undefined {
  const [, name = '', pin] = /^([^@]*)(?:@([0-9a-f]+))?$/i.exec(nameOrPinned) ?? [];
  if (!isInstalled(name)) return undefined;
  if (pin === undefined) return storeFolder(name, shortHash(readCurrentHash(name)));
  const prefix = pin.toLowerCase();
  const versions = foldersIn(storeFolder(name));
  const matches = versions.filter(
    (version) =>
      version.startsWith(shortHash(prefix)) &&
      readManifest(storeFolder(name, version)).hash.startsWith(prefix),
  );
  if (matches.length === 1) return storeFolder(name, matches[0]!);
  const fault = matches.length === 0 ? 'no installed version has' : 'several installed versions have';
  throw new InputError(`${nameOrPinned}: ${fault} such a hash. Choose from: ${versions.join(', ')}.`);
}

/** The descriptor of an installed AIM, or its code if it has none. It takes `NAME` or `NAME@HASHPREFIX`. */
export function findInstalled(nameOrPinned: string): string | undefined {
  const folder = findVersion(nameOrPinned);
  return folder && join(folder, FILES_FOLDER, readManifest(folder).entry);
}

/** The folder of the installed version that a path lies in, whichever `AIF_HOME` that belongs to. */
export function versionFolderOf(path: string): string | undefined {
  const written = IN_A_STORE.exec(resolve(path));
  return (written ?? (existsSync(path) ? IN_A_STORE.exec(realpathSync(path)) : null))?.[1];
}

/** Throws if `path` lies in an installed package in which any file was changed, added or removed. */
export function verifyInstalled(path: string): void {
  const folder = versionFolderOf(path);
  if (folder === undefined) return;
  const { name, hash, files } = readManifest(folder);
  const refuse = (file: string, fault: string): InputError =>
    new InputError(`${file}: ${fault}. ${name} is pinned by its hash, so install it again.`);
  const root = join(folder, FILES_FOLDER);
  let found: Listing;
  try {
    found = listFiles(root);
  } catch (error) {
    throw refuse((error as NodeJS.ErrnoException).path ?? root, describeFileError(error));
  }
  const change = firstChange(new Map(Object.entries(files)), found);
  if (change) throw refuse(join(root, change.path), `was ${change.fate} after the install`);
  if (hashPackage(found) !== hash || shortHash(hash) !== basename(folder))
    throw refuse(folder, 'its manifest was changed after the install');
}
