import { lstatSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { describeFileError, writeAtomically } from '../../../aif/sdk/tools.js';
import type { Layout, Mapping } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { dataFiles, findGenericEnding } from '../files/data-files.js';
import { filesUnder, isFolder, listFolder, localFile } from '../files/local-files.js';
import { formatLayoutFile, LAYOUT_FILE } from '../layout-file.js';
import type { ReadOptions } from '../rows/read-matches.js';
import { describeSetAside, SetAsideCounter } from '../set-aside.js';
import { isTableFile, type SourceFile } from '../tables/read-table.js';
import { draftMapping } from './draft-mapping.js';
import { guessColumns } from './guess-columns.js';
import type { ColumnGuess } from './guess-rule.js';
import { surveyColumns } from './survey.js';
import { findTickRate } from './tick-rate.js';

export interface DraftOptions extends ReadOptions {
  tickRate?: number | undefined;
  /** Replaces a `recording.json` that is there. */
  force?: boolean | undefined;
}

export interface LayoutDraft {
  file: string;
  layout: Layout;
  /** Empty for plain files. */
  mapping: Mapping;
  guesses: ColumnGuess[];
  /** What to confirm, apart from single columns. */
  checks: string[];
}

async function findFiles(path: string): Promise<{ folder: string; files: SourceFile[]; checks: string[] }> {
  if (await isFolder(path)) return { folder: path, files: await filesUnder(path), checks: [] };
  const folder = dirname(path);
  const others = (await listFolder(folder)).filter((name) => isTableFile(name) && name !== basename(path));
  const listed = `${others.slice(0, 3).join(', ')}${others.length > 3 ? ', ...' : ''}`;
  const check = `The recording is the whole folder, with its other files (${listed}). Move away any that do not belong, or draft from the folder.`;
  return { folder, files: [await localFile(path)], checks: others.length > 0 ? [check] : [] };
}

/** The further ending to read, which a folder needs if it has no file with a usual one. */
function endingFor(path: string, files: SourceFile[]): string | undefined {
  const setAside = new SetAsideCounter();
  if (dataFiles(files, undefined, setAside).length > 0) return undefined;
  const ending = findGenericEnding(files);
  if (ending) return ending;
  const fault = `${path}: holds no files to read. Give a folder with .csv, .jsonl or .parquet files, or one such file.`;
  throw new InputError([fault, ...setAside.counts.map(describeSetAside)].join('\n'));
}

/** The mapping in the order of the schema, without the columns that nothing declares. */
function tidied({ columns = {}, path, ending, wide, ...keys }: Mapping, { inputs, state }: Layout): Mapping {
  const declared = Object.entries(columns).filter(
    ([name]) => Object.hasOwn(inputs, name) || Object.hasOwn(state, name),
  );
  const fields = {
    ...keys,
    path,
    ending,
    wide,
    columns: declared.length > 0 ? Object.fromEntries(declared) : undefined,
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** Guesses what the columns of a logger's file or folder are, and writes `recording.json` beside them. */
export async function draftLayout(path: string, options: DraftOptions = {}): Promise<LayoutDraft> {
  const { folder, files, checks } = await findFiles(path);
  const file = join(folder, LAYOUT_FILE);
  if (!options.force && lstatSync(file, { throwIfNoEntry: false }))
    throw new InputError(`${file}: is there already. Add --force to replace it.`);

  const ending = endingFor(path, files);
  const draft = await draftMapping(path, dataFiles(files, ending));
  if (ending) draft.mapping.ending = ending;
  const { columns, label, corrected, steps, unreadPosition } = await surveyColumns(
    path,
    files,
    draft,
    options,
  );
  const rate = findTickRate(path, draft, steps, options.tickRate);
  const guessed = guessColumns(columns.filter((column) => 'stats' in column));
  const guesses = columns.map((column) =>
    'stats' in column ? guessed.shift()! : { column: column.name, reason: column.leftOut },
  );
  const layout: Layout = {
    version: 1,
    name: basename(resolve(folder)),
    tickRate: rate.tickRate,
    ...(label === undefined ? {} : { label }),
    ...(corrected === undefined ? {} : { corrected }),
    inputs: Object.fromEntries(guesses.flatMap(({ column, input }) => (input ? [[column, input]] : []))),
    state: Object.fromEntries(guesses.flatMap(({ column, state }) => (state ? [[column, state]] : []))),
  };
  if (positionColumns(layout).length === 0)
    throw new InputError(
      unreadPosition
        ? `${path}: column "${unreadPosition.name}": ${JSON.stringify(unreadPosition.cell)} is not a number or a vector. Write it like 1.5 or (1.5, 0, 2).`
        : `${path}: no column looks like a position. Call the player's coordinates "x", "y" and, if there is one, "z".`,
    );
  const mapping = tidied(rate.mapping, layout);
  if (mapping.path?.includes('{player}'))
    checks.unshift(
      `Does each file hold one player, with its path as ${mapping.path}? If not, change "path" in "mapping".`,
    );
  await writeAtomically(file, formatLayoutFile({ layout, mapping })).catch((error: unknown) => {
    throw new InputError(
      `${file}: cannot be written: ${describeFileError(error)}. Copy the files to a folder that you can write to.`,
      { cause: error },
    );
  });
  return { file, layout, mapping, guesses, checks: [...draft.checks, ...rate.checks, ...checks] };
}
