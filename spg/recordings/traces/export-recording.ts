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

/** Well within what the reader of recordings takes in one file. */
const ROWS_PER_FILE = 500_000;
/** Without this column, each file would count as a match of its own. */
const MATCH = 1;

function header(layout: Layout): string {
  const { inputs, state } = layout;
  const quoted = (name: string): string => (/^\w+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`);
  return `${['match', 'player', 'tick', ...Object.keys(inputs), ...Object.keys(state), unusedName(layout, 'corrected')].map(quoted).join(',')}\n`;
}

function cell(value: number | undefined): string {
  return Number.isFinite(value) ? String(shortestDecimal(value!)) : '';
}

/** One for each player. Where something stood in for the input, its cells are empty and the row counts as corrected. */
function rowsOf(layout: Layout, { tick, inputs, actors }: Frame): string[] {
  const inputColumns = Object.keys(layout.inputs).map((name) => column(inputs, name));
  const stateColumns = Object.keys(layout.state).map((name) => column(actors, name));
  return Array.from(matchRows(inputs.ids, actors.ids), (actorRow, row) => {
    const isReal = inputs.origins[row] === Origin.real;
    const input = inputColumns.map((values) => (isReal ? cell(values[row]) : ''));
    const state = stateColumns.map((values) => cell(values[actorRow]));
    return `${[MATCH, inputs.ids[row], tick, ...input, ...state, isReal ? '' : 1].join(',')}\n`;
  });
}

async function writeRows(match: TracedMatch, folder: string): Promise<number> {
  let count = 0;
  for await (const frame of match.finalFrames()) {
    const rows = rowsOf(match.layout, frame);
    const file = join(folder, `rows-${1 + Math.floor(count / ROWS_PER_FILE)}.csv`);
    await appendFile(file, (existsSync(file) ? '' : header(match.layout)) + rows.join(''));
    count += rows.length;
  }
  return count;
}

/** Writes the match in a trace as a recording, whole or not at all, and returns how many rows it holds. */
export async function exportRecording(trace: string, folder: string): Promise<number> {
  let count = 0;
  await writeRecordingFolder(folder, async (scratch) => {
    const match = new TracedMatch(trace);
    count = await writeRows(match, scratch);
    const { layout } = match;
    if (count === 0)
      throw new InputError(`${trace}: ends before the first tick of its match. Record for longer.`);
    return { ...layout, corrected: unusedName(layout, 'corrected') };
  });
  return count;
}
