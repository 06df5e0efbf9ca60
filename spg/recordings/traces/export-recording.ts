import { existsSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import type { Layout } from '../../game/layout.generated.js';
import { unusedName } from '../../game/layout.js';
import { column, matchRows, Origin } from '../../game/messages/frame.js';
import { shortestDecimal } from '../../game/messages/records.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import { writeRecordingFolder } from '../files/write-folder.js';
import { TracedMatch } from './traced-match.js';

/** This is well within what the reader of recordings accepts in one file. */
const ROWS_PER_FILE = 500_000;
/** Every row names its match, or each file would count as a match of its own. */
const MATCH_NAME = 1;

function formatHeader(layout: Layout): string {
  const { inputs, state } = layout;
  const quoted = (name: string): string => (/^\w+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`);
  const names = [
    'match',
    'player',
    'tick',
    ...Object.keys(inputs),
    ...Object.keys(state),
    unusedName(layout, 'corrected'),
  ];
  return `${names.map(quoted).join(',')}\n`;
}

function formatCell(value: number | undefined): string {
  return Number.isFinite(value) ? String(shortestDecimal(value!)) : '';
}

/**
 * Formats a row for each player. Where a stand-in replaced the input, its cells are empty and the row counts as
 * corrected.
 */
function formatRows(layout: Layout, { tick, inputs, actors }: Frame): string[] {
  const inputColumns = Object.keys(layout.inputs).map((name) => column(inputs, name));
  const stateColumns = Object.keys(layout.state).map((name) => column(actors, name));
  return Array.from(matchRows(inputs.ids, actors.ids), (actorRow, row) => {
    const isReal = inputs.origins[row] === Origin.real;
    const input = inputColumns.map((values) => (isReal ? formatCell(values[row]) : ''));
    const state = stateColumns.map((values) => formatCell(values[actorRow]));
    return `${[MATCH_NAME, inputs.ids[row], tick, ...input, ...state, isReal ? '' : 1].join(',')}\n`;
  });
}

async function writeRows(match: TracedMatch, folder: string): Promise<number> {
  let count = 0;
  for await (const frame of match.finalFrames()) {
    const rows = formatRows(match.layout, frame);
    const file = join(folder, `rows-${1 + Math.floor(count / ROWS_PER_FILE)}.csv`);
    await appendFile(file, (existsSync(file) ? '' : formatHeader(match.layout)) + rows.join(''));
    count += rows.length;
  }
  return count;
}

/** Writes the match in a trace as a recording, atomically, and returns how many rows it holds. */
export async function exportRecording(trace: string, folder: string): Promise<number> {
  let count = 0;
  await writeRecordingFolder(folder, async (tempFolder) => {
    const match = new TracedMatch(trace);
    count = await writeRows(match, tempFolder);
    const { layout } = match;
    if (count === 0)
      throw new InputError(`${trace}: ends before the first tick of its match. Record for longer.`);
    return { ...layout, corrected: unusedName(layout, 'corrected') };
  });
  return count;
}
