import { accessSync, constants, existsSync, readFileSync, statSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

function findPackageRoot(folder: string): string {
  return existsSync(join(folder, 'package.json')) ? folder : findPackageRoot(dirname(folder));
}

const PACKAGE_ROOT = findPackageRoot(dirname(fileURLToPath(import.meta.url)));

/** A path inside this package, whether it runs from source or from its build. */
export function packagePath(...parts: string[]): string {
  return join(PACKAGE_ROOT, ...parts);
}

export function readPackageJson(...parts: string[]): unknown {
  return JSON.parse(readFileSync(packagePath(...parts), 'utf8'));
}

/** Where state lives: `AIF_HOME`, or `.aif` in the current folder. */
export function aifHome(): string {
  return resolve(process.env['AIF_HOME'] || '.aif');
}

/**
 * Finds an executable. If the user has `chosen` a path, only that is tried. Otherwise the order is the paths
 * in `before`, the folders of PATH, and the paths in `after`.
 */
export function findProgram(
  name: string,
  chosen: string | undefined,
  {
    before = [],
    after = [],
    path = process.env['PATH'],
  }: { before?: string[]; after?: string[]; path?: string },
): string | undefined {
  const file = process.platform === 'win32' ? `${name}.exe` : name;
  const onPath = (path ?? '').split(delimiter).flatMap((folder) => (folder ? join(folder, file) : []));
  return (chosen ? [chosen] : [...before, ...onPath, ...after]).find(isExecutable);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
