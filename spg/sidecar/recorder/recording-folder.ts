// The folder that a sidecar records to, and its recording.json.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { InputError, parseDocument } from '../../../aif/sdk/index.js';
import { writeAtomically } from '../../../aif/sdk/tools.js';
import type { Layout } from '../../game/layout.generated.js';
import { layoutDifference, unusedName } from '../../game/layout.js';
import { isCsvFile } from '../../recordings/csv/read-csv.js';
import { LAYOUT_FILE } from '../../recordings/layout-file.js';
import { openLayout } from '../../recordings/open-recording.js';

export interface RecordingFolder {
  files: string[];
  /** The column that marks a server's corrections. */
  corrected: string;
  /** Whether its recording.json names that column yet. */
  isDeclared: boolean;
}

/** Data files in other formats. The sidecar's CSV files must not be mixed with them. */
const OTHER_DATA_FILE = /\.(tsv|jsonl|ndjson|parquet|mcap)(\.gz)?$/i;

export function correctedColumn(layout: Layout): string {
  return layout.corrected || unusedName(layout, 'corrected');
}

const formatLayout = (layout: object): string => `${JSON.stringify(layout, null, 2)}\n`;

function readAsWritten(folder: string): object {
  const path = join(folder, LAYOUT_FILE);
  return parseDocument<object>(path, fs.readFileSync(path), { type: 'object' });
}

async function checkRecording(folder: string, served: Layout): Promise<Layout> {
  const layout = await openLayout(folder);
  if ('mapping' in readAsWritten(folder)) {
    throw new InputError(
      `${join(folder, LAYOUT_FILE)}: mapping: is for a logger's own files, and the sidecar writes plain ones. Record to another folder.`,
    );
  }
  const isOtherGame = layout.name !== undefined && served.name !== undefined && layout.name !== served.name;
  const difference =
    layoutDifference(layout, served) ??
    (isOtherGame ? `the name "${layout.name}" against "${served.name}"` : undefined);
  if (difference === undefined) return layout;
  throw new InputError(
    `${join(folder, LAYOUT_FILE)}: is not the layout being served: ${difference}. Serve a model of that game, or record to another folder.`,
  );
}

function checkUnused(folder: string, entries: fs.Dirent[]): void {
  const visible = entries.filter(({ name }) => !name.startsWith('.'));
  const other = visible.find((entry) => entry.isDirectory() || OTHER_DATA_FILE.test(entry.name));
  const found = visible.some(({ name }) => isCsvFile(name)) ? 'CSV files' : other && `"${other.name}"`;
  if (found) throw new InputError(`${folder}: has ${found} and no ${LAYOUT_FILE}. Record to another folder.`);
}

/**
 * Makes the folder a recording, unless it already is one of this game. It refuses a folder that holds
 * anything else.
 */
export async function prepareFolder(folder: string, served: Layout): Promise<RecordingFolder> {
  fs.mkdirSync(folder, { recursive: true });
  fs.accessSync(folder, fs.constants.W_OK);
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  const files = entries.map(({ name }) => name);
  if (files.includes(LAYOUT_FILE)) {
    const layout = await checkRecording(folder, served);
    return { files, corrected: correctedColumn(layout), isDeclared: Boolean(layout.corrected) };
  }
  checkUnused(folder, entries);
  const corrected = correctedColumn(served);
  await writeAtomically(join(folder, LAYOUT_FILE), formatLayout({ version: 1, ...served, corrected }));
  return { files, corrected, isDeclared: true };
}

/**
 * Adds `corrected` to a recording.json that lacks it, since the server's corrections would otherwise be read
 * as play.
 */
export function declareCorrected(folder: string, corrected: string): void {
  const path = join(folder, LAYOUT_FILE);
  const scratch = join(folder, `.${LAYOUT_FILE}.${process.pid}.tmp`);
  fs.writeFileSync(scratch, formatLayout({ ...readAsWritten(folder), corrected }), { flush: true });
  fs.renameSync(scratch, path);
}
