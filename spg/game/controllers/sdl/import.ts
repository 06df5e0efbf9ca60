import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { InputError } from '../../../../aif/sdk/index.js';
import {
  describeFileError,
  openResource,
  packagePath,
  printable,
  writeAtomically,
} from '../../../../aif/sdk/tools.js';
import { type ControllerEntry, readControllerEntries, tableOf } from '../table.js';
import { assignIds } from './assign-ids.js';
import type { SdlMapping } from './mapping.js';
import type { SdlMappings } from './mappings.generated.js';
import { padOf } from './pad.js';
import { readSdlFile, type SdlFile } from './read-file.js';

export interface ImportResult {
  folder: string;
  /** The file of the folder that holds the mappings. */
  file: string;
  /** How many mappings the source has, which is the sum of `added`, `updated` and `unchanged`. */
  mappings: number;
  added: number;
  updated: number;
  unchanged: number;
  /** How many bad lines were left out. */
  skipped: number;
  /** How many controllers the folder holds after the import. */
  controllers: number;
  warnings: string[];
}

const MAPPINGS_FILE = /^sdl(-\d+)?\.json$/;
const MAX_ID = 65_535;
/** The largest file that the table's reader accepts. */
const MAX_STORED_BYTES = 16 * 1024 * 1024;

/** Numbers a file name until it is not among `names`. Letter case is ignored, as some file systems ignore it. */
function freeName(preferred: string, names: string[]): string {
  const isTaken = (name: string): boolean => names.some((other) => other.toLowerCase() === name);
  let name = preferred;
  for (let count = 2; isTaken(name); count++) name = `${parse(preferred).name}-${count}.json`;
  return name;
}

/** Writes one mapping on each line, so that a diff shows what an import changed. */
function formatMappingsFile(mappings: Map<number, SdlMapping>): string {
  const entries: SdlMappings['sdlMappings'] = [...mappings].map(([controllerID, { text }]) => ({
    controllerID,
    mapping: text,
  }));
  const lines = entries.map((entry) => `    ${JSON.stringify(entry)}`);
  return `{\n  "version": 1,\n  "sdlMappings": [\n${lines.join(',\n')}\n  ]\n}\n`;
}

/** Holds a lock file during `work`, since two imports at once would each overwrite the other's mappings. */
async function withFolderLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const lock = join(folder, '.importing');
  await writeFile(lock, '', { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
    throw new InputError(
      `${folder}: another import is writing here. Try again, or delete ${lock} if none is.`,
    );
  });
  try {
    return await work();
  } finally {
    await rm(lock, { force: true });
  }
}

/** A match reads only one folder, so that must hold the built-in controllers too. This finds those that it lacks. */
function missingBuiltIns(
  builtIn: ControllerEntry[],
  entries: ControllerEntry[],
): { missing: ControllerEntry[]; warnings: string[] } {
  const missing: ControllerEntry[] = [];
  const warnings: string[] = [];
  for (const entry of builtIn) {
    const { controllerID, name } = entry.controller;
    const existing = entries.find(({ controller }) => controller.controllerID === controllerID);
    if (!existing) missing.push(entry);
    else if (existing.controller.name !== name)
      warnings.push(
        printable(
          `${existing.place}controllerID: the built-in "${name}" has ${controllerID} too, and is left out.`,
        ),
      );
  }
  return { missing, warnings };
}

async function addToFolder(source: SdlFile, folder: string): Promise<ImportResult> {
  const names = await readdir(folder);
  const entries = await readControllerEntries(await openResource(folder));
  const path =
    entries.find((entry) => entry.sdl && MAPPINGS_FILE.test(entry.path))?.path ?? freeName('sdl.json', names);
  const others = entries.filter((entry) => entry.path !== path);
  const previous = entries.filter((entry) => entry.path === path);
  const { mappings, ...counts } = assignIds(
    new Map(previous.map(({ controller, sdl }) => [controller.controllerID, sdl!])),
    source.mappings,
    new Set(others.map(({ controller }) => controller.controllerID)),
  );
  const text = formatMappingsFile(mappings);
  if ([...mappings.keys()].some((id) => id > MAX_ID) || Buffer.byteLength(text) > MAX_STORED_BYTES)
    throw new InputError(
      `${folder}: has no room for ${counts.added} more controllers. Import into another folder.`,
    );

  const builtIn = await readControllerEntries(await openResource(packagePath('controller-db')));
  const { missing, warnings } = missingBuiltIns(builtIn, entries);
  const file = join(folder, path);
  const pads = [...mappings].map(([id, sdl]) => ({ controller: padOf(id, sdl), path, place: `${file}: ` }));
  // Nothing is written unless a match would accept the folder afterwards.
  const { size } = tableOf([...pads, ...missing, ...others]);
  for (const entry of missing) {
    const copy = JSON.stringify({ ...entry.controller, $schema: undefined }, null, 2);
    await writeAtomically(join(folder, freeName(entry.path, names)), `${copy}\n`);
  }
  if (counts.added + counts.updated > 0) await writeAtomically(file, text);
  return {
    folder,
    file,
    mappings: source.mappings.length,
    ...counts,
    skipped: source.skipped,
    controllers: size,
    warnings: [...source.warnings, ...warnings],
  };
}

/** Adds the mappings of a gamecontrollerdb.txt to a folder of controllers. It changes no file that the user wrote. */
export async function importSdl(
  source: string,
  folder: string,
  { skipBad = false } = {},
): Promise<ImportResult> {
  const sdlFile = await readSdlFile(source, skipBad);
  try {
    await mkdir(folder, { recursive: true });
    return await withFolderLock(folder, () => addToFolder(sdlFile, folder));
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    throw new InputError(`${folder}: ${describeFileError(error)}. Give another with --folder.`, {
      cause: error,
    });
  }
}
