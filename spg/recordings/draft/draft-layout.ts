import { lstatSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { fileFault, writeAtomically } from '../../../aif/sdk/tools.js';
import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { isCsvFile } from '../csv.js';
import { LAYOUT_FILE } from '../layout-file.js';
import { csvFilesIn, isFolder, listFolder, localFile } from '../local-files.js';
import type { ReadOptions, SourceFile } from '../read-matches.js';
import { type Guess, guessColumns } from './guess.js';
import { survey } from './survey.js';

const USUAL_TICK_RATE = 60;

export interface DraftOptions extends ReadOptions {
  tickRate?: number | undefined;
  /** Replaces a `recording.json` that is there. */
  force?: boolean | undefined;
}

export interface Draft {
  file: string;
  layout: Layout;
  guesses: Guess[];
  /** What to confirm, apart from single columns. */
  checks: string[];
}

async function findFiles(path: string): Promise<{ folder: string; files: SourceFile[]; checks: string[] }> {
  if (await isFolder(path)) {
    const files = await csvFilesIn(path);
    if (files.length > 0) return { folder: path, files, checks: [] };
    throw new InputError(
      `${path}: holds no CSV files. Give a folder with .csv or .csv.gz files, or one such file.`,
    );
  }
  if (!isCsvFile(path))
    throw new InputError(
      `${path}: is not named like CSV. Give a .csv, .tsv or .csv.gz file, or a folder of them.`,
    );
  const folder = dirname(path);
  const others = (await listFolder(folder)).filter((name) => isCsvFile(name) && name !== basename(path));
  const listed = `${others.slice(0, 3).join(', ')}${others.length > 3 ? ', ...' : ''}`;
  const check = `The recording is the whole folder, with its other CSV files (${listed}). Move away any that do not belong, or draft from the folder.`;
  return { folder, files: [await localFile(path)], checks: others.length > 0 ? [check] : [] };
}

/** Guesses what the columns of a CSV file or a folder of them are, and writes `recording.json` beside them. */
export async function draftLayout(path: string, options: DraftOptions = {}): Promise<Draft> {
  const { folder, files, checks } = await findFiles(path);
  const file = join(folder, LAYOUT_FILE);
  if (!options.force && lstatSync(file, { throwIfNoEntry: false }))
    throw new InputError(`${file}: is there already. Add --force to replace it.`);

  const { columns, label, measures } = await survey(path, files, options);
  const guessed = guessColumns(columns.filter((column) => 'facts' in column));
  const guesses = columns.map((column) =>
    'facts' in column ? guessed.shift()! : { column: column.name, reason: column.leftOut },
  );
  const layout: Layout = {
    version: 1,
    name: basename(resolve(folder)),
    tickRate: options.tickRate ?? USUAL_TICK_RATE,
    ...(label === undefined ? {} : { label }),
    inputs: Object.fromEntries(guesses.flatMap(({ column, input }) => (input ? [[column, input]] : []))),
    state: Object.fromEntries(guesses.flatMap(({ column, state }) => (state ? [[column, state]] : []))),
  };
  if (positionColumns(layout).length === 0)
    throw new InputError(
      `${path}: no column looks like a position. Call the player's coordinates "x", "y" and, if there is one, "z".`,
    );
  if (options.tickRate === undefined) {
    const rowsASecond = Number((USUAL_TICK_RATE / measures.ticksApart).toPrecision(2));
    checks.unshift(
      `Are there ${USUAL_TICK_RATE} ticks a second? A player would then have ${rowsASecond} rows a second. If not, set "tickRate".`,
    );
  }
  await writeAtomically(file, `${JSON.stringify(layout, null, 2)}\n`).catch((error: unknown) => {
    throw new InputError(
      `${file}: cannot be written: ${fileFault(error)}. Copy the CSV to a folder that you can write to.`,
      { cause: error },
    );
  });
  return { file, layout, guesses, checks };
}
