// "aif recording init" starts here. It drafts a mapping from a sample of one file (draft-mapping.ts), surveys all the
// rows by that mapping (survey.ts), and then finds the tick rate (tick-rate.ts) and guesses each column
// (guess-columns.ts).
import { lstatSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { describeFileError, writeAtomically } from '../../../aif/sdk/tools.js';
import type { Layout, Mapping } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { dataFiles, findGenericEnding } from '../files/data-files.js';
import { filesUnder, isFolder, listFolder, localFile } from '../files/local-files.js';
import { formatLayoutFile, LAYOUT_FILE, type LayoutFile } from '../layout-file.js';
import type { ReadOptions } from '../rows/read-matches.js';
import { describeSetAside, SetAsideCounter } from '../set-aside.js';
import { isTableFile, type SourceFile } from '../tables/read-table.js';
import { draftMapping, withoutUndefined } from './draft-mapping.js';
import { guessColumns } from './guess-columns.js';
import type { ColumnGuess } from './guess-rule.js';
import { type ColumnSurvey, surveyColumns } from './survey.js';
import { findTickRate } from './tick-rate.js';

export interface DraftOptions extends ReadOptions {
  tickRate?: number | undefined;
  /** Whether to replace an existing `recording.json`. */
  force?: boolean | undefined;
}

export interface LayoutDraft {
  /** The recording.json that was written. */
  file: string;
  layout: Layout;
  /** The mapping is empty for files in the plain form. */
  mapping: Mapping;
  /** What each column was taken for, and why. */
  guesses: ColumnGuess[];
  /** Questions for the user that are not about a single column. */
  checks: string[];
}

async function findFiles(path: string): Promise<{ folder: string; files: SourceFile[]; checks: string[] }> {
  if (await isFolder(path)) return { folder: path, files: await filesUnder(path), checks: [] };
  const folder = dirname(path);
  const others = (await listFolder(folder)).filter((name) => isTableFile(name) && name !== basename(path));
  const examples = `${others.slice(0, 3).join(', ')}${others.length > 3 ? ', ...' : ''}`;
  const check = `The recording is the whole folder, with its other files (${examples}). Move away any that do not belong, or draft from the folder.`;
  return { folder, files: [await localFile(path)], checks: others.length > 0 ? [check] : [] };
}

/** The extra ending to read, such as ".log", if the folder has no file with a usual one. */
function endingFor(path: string, files: SourceFile[]): string | undefined {
  const setAside = new SetAsideCounter();
  if (dataFiles(files, undefined, setAside).length > 0) return undefined;
  const ending = findGenericEnding(files);
  if (ending) return ending;
  const problem = `${path}: holds no files to read. Give a folder with .csv, .jsonl or .parquet files, or one such file.`;
  throw new InputError([problem, ...setAside.counts.map(describeSetAside)].join('\n'));
}

/**
 * Puts the mapping's keys in the order of the schema, and drops the derived columns that the layout does not declare.
 */
function tidyMapping(
  { columns = {}, path, ending, wide, ...keys }: Mapping,
  { inputs, state }: Layout,
): Mapping {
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
  return withoutUndefined(fields);
}

function noPositionError(path: string, unread: ColumnSurvey['unreadPosition']): InputError {
  return new InputError(
    unread
      ? `${path}: column "${unread.name}": ${JSON.stringify(unread.cell)} is not a number or a vector. Write it like 1.5 or (1.5, 0, 2).`
      : `${path}: no column looks like a position. Call the player's coordinates "x", "y" and, if there is one, "z".`,
  );
}

async function writeLayoutFile(file: string, contents: LayoutFile): Promise<void> {
  await writeAtomically(file, formatLayoutFile(contents)).catch((error: unknown) => {
    throw new InputError(
      `${file}: cannot be written: ${describeFileError(error)}. Copy the files to a folder that you can write to.`,
      { cause: error },
    );
  });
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
  if (positionColumns(layout).length === 0) throw noPositionError(path, unreadPosition);
  const mapping = tidyMapping(rate.mapping, layout);
  if (mapping.path?.includes('{player}'))
    checks.unshift(
      `Does each file hold one player, with its path as ${mapping.path}? If not, change "path" in "mapping".`,
    );
  await writeLayoutFile(file, { layout, mapping });
  return { file, layout, mapping, guesses, checks: [...draft.checks, ...rate.checks, ...checks] };
}
