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
  /** How many the source has: the sum of the next three. */
  mappings: number;
  added: number;
  updated: number;
  unchanged: number;
  skipped: number;
  /** All that the folder now holds. */
  controllers: number;
  warnings: string[];
}

const OUR_FILE = /^sdl(-\d+)?\.json$/;
const MAX_ID = 65_535;
/** The most that the table's reader takes in one file. */
const MAX_STORED_BYTES = 16 * 1024 * 1024;

/** Letter case is ignored, as some file systems ignore it. */
function freeName(wanted: string, names: string[]): string {
  const isTaken = (name: string): boolean => names.some((other) => other.toLowerCase() === name);
  let name = wanted;
  for (let count = 2; isTaken(name); count++) name = `${parse(wanted).name}-${count}.json`;
  return name;
}

/** One mapping a line, so that a diff shows what an import changed. */
function storedText(mappings: Map<number, SdlMapping>): string {
  const rows: SdlMappings['sdlMappings'] = [...mappings].map(([controllerID, { text }]) => ({
    controllerID,
    mapping: text,
  }));
  const lines = rows.map((row) => `    ${JSON.stringify(row)}`);
  return `{\n  "version": 1,\n  "sdlMappings": [\n${lines.join(',\n')}\n  ]\n}\n`;
}

/** Two imports at once would each write the folder without the other's mappings. */
async function alone<T>(folder: string, work: () => Promise<T>): Promise<T> {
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

/** A match reads one folder alone, so that must hold the built-in controllers too. */
function lackingOf(
  builtIn: ControllerEntry[],
  rows: ControllerEntry[],
  warnings: string[],
): ControllerEntry[] {
  return builtIn.filter(({ controller: { controllerID, name } }) => {
    const own = rows.find(({ controller }) => controller.controllerID === controllerID);
    if (own && own.controller.name !== name)
      warnings.push(
        printable(
          `${own.place}controllerID: the built-in "${name}" has ${controllerID} too, and is left out.`,
        ),
      );
    return !own;
  });
}

async function addToFolder(source: SdlFile, folder: string): Promise<ImportResult> {
  const names = await readdir(folder);
  const rows = await readControllerEntries(await openResource(folder));
  const path = rows.find((row) => row.sdl && OUR_FILE.test(row.path))?.path ?? freeName('sdl.json', names);
  const others = rows.filter((row) => row.path !== path);
  const { mappings, ...counts } = assignIds(
    new Map(
      rows.filter((row) => row.path === path).map(({ controller, sdl }) => [controller.controllerID, sdl!]),
    ),
    source.mappings,
    new Set(others.map(({ controller }) => controller.controllerID)),
  );
  const text = storedText(mappings);
  if ([...mappings.keys()].some((id) => id > MAX_ID) || Buffer.byteLength(text) > MAX_STORED_BYTES)
    throw new InputError(
      `${folder}: has no room for ${counts.added} more controllers. Import into another folder.`,
    );

  const warnings = [...source.warnings];
  const builtIn = await readControllerEntries(await openResource(packagePath('controller-db')));
  const lacking = lackingOf(builtIn, rows, warnings);
  const file = join(folder, path);
  const pads = [...mappings].map(([id, sdl]) => ({ controller: padOf(id, sdl), path, place: `${file}: ` }));
  // Nothing is written unless a match would accept the folder afterwards.
  const { size } = tableOf([...pads, ...lacking, ...others]);
  for (const row of lacking) {
    const copy = JSON.stringify({ ...row.controller, $schema: undefined }, null, 2);
    await writeAtomically(join(folder, freeName(row.path, names)), `${copy}\n`);
  }
  if (counts.added + counts.updated > 0) await writeAtomically(file, text);
  return {
    folder,
    file,
    mappings: source.mappings.length,
    ...counts,
    skipped: source.skipped,
    controllers: size,
    warnings,
  };
}

/** Adds the mappings of a gamecontrollerdb.txt to a table of controllers. It changes no file there but its own. */
export async function importSdl(
  source: string,
  folder: string,
  { skipBad = false } = {},
): Promise<ImportResult> {
  const read = await readSdlFile(source, skipBad);
  try {
    await mkdir(folder, { recursive: true });
    return await alone(folder, () => addToFolder(read, folder));
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    throw new InputError(`${folder}: ${describeFileError(error)}. Give another with --folder.`, {
      cause: error,
    });
  }
}
