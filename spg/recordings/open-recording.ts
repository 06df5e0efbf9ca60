// Opens a recording on disk, for commands. An AIM reads one through Access, with read-tracks.ts.
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { InputError } from '../../aif/sdk/index.js';
import { checkColumns, likelyTypos } from '../game/check-layout.js';
import type { Layout } from '../game/layout.generated.js';
import { inputSpecs, positionColumns } from '../game/layout.js';
import { filesUnder, isFolder, listFolder, localFile } from './files/local-files.js';
import { LAYOUT_FILE, type LayoutFile, parseLayoutFile } from './layout-file.js';
import type { Recording } from './recording.js';
import type { ReadSpec } from './rows/cell-readers.js';
import { type LoadableMatches, readMatches, type ReadOptions } from './rows/read-matches.js';
import { isTableFile } from './tables/read-table.js';

export type { ReadOptions };

const MAX_LAYOUT_BYTES = 16 * 1024 * 1024;

/** Advises what to do about a path that is not a recording. */
async function remedyFor(path: string): Promise<string> {
  const isFile = !(await isFolder(path));
  const names = isFile ? [] : await listFolder(path);
  const nearby = isFile ? [dirname(path)] : names.map((name) => join(path, name));
  const candidates = nearby.filter((folder) => existsSync(join(folder, LAYOUT_FILE))).slice(0, 5);
  if (candidates.length > 0) return `Did you mean ${candidates.map((folder) => `"${folder}"`).join(' or ')}?`;
  const hasTables = isFile
    ? isTableFile(path)
    : (await filesUnder(path).catch(() => [])).some(({ name }) => isTableFile(name));
  return `Give a folder with ${LAYOUT_FILE} and CSV files.${hasTables ? ` To draft ${LAYOUT_FILE}: aif recording init ${path}` : ''}`;
}

/** Whether a path is meant as a recording, or as part of one, and not as a trace. */
export function isRecordingPath(path: string): boolean {
  return (
    statSync(path, { throwIfNoEntry: false })?.isDirectory() || isTableFile(path) || /\.json$/i.test(path)
  );
}

async function openLayoutFile(path: string, { onWarning }: ReadOptions): Promise<LayoutFile> {
  if (!existsSync(join(path, LAYOUT_FILE)))
    throw new InputError(`${path}: is not a recording. ${await remedyFor(path)}`);
  const file = await localFile(join(path, LAYOUT_FILE));
  if (file.size > MAX_LAYOUT_BYTES)
    throw new InputError(`${file.shownAs}: is larger than the limit of ${MAX_LAYOUT_BYTES} bytes.`);
  const { layout, mapping } = parseLayoutFile(file.shownAs, await buffer(file.bytes()));
  checkColumns(file.shownAs, layout);
  for (const typo of likelyTypos(file.shownAs, layout)) onWarning?.(typo);
  return { layout, mapping };
}

/** Reads and checks only a recording's `recording.json`. */
export async function openLayout(path: string, options: ReadOptions = {}): Promise<Layout> {
  return (await openLayoutFile(path, options)).layout;
}

function readSpecOf({ layout, mapping }: LayoutFile): ReadSpec {
  const inputs = inputSpecs(layout).map((input) => ({ name: input.name, input }));
  const state = Object.entries(layout.state).map(([name, { kind }]) => ({
    name,
    isCategory: kind === 'category',
    isPosition: kind === 'position',
  }));
  const { label, corrected, tickRate } = layout;
  return {
    columns: [...inputs, ...state],
    label: label || undefined,
    corrected: corrected || undefined,
    positions: positionColumns(layout),
    mapping,
    tickRate,
  };
}

/** Reads and checks a recording, of any size. Close it when done. */
export async function openRecording(
  path: string,
  options: ReadOptions = {},
): Promise<Recording & LoadableMatches> {
  const file = await openLayoutFile(path, options);
  return {
    name: path,
    layout: file.layout,
    ...(await readMatches(path, await filesUnder(path), readSpecOf(file), options)),
  };
}
