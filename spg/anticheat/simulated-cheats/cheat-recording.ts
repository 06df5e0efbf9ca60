import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { createRandom } from '../../../netcode/random.js';
import { columnSpecs } from '../../game/columns.js';
import { unusedName } from '../../game/layout.js';
import { csvLine } from '../../recordings/csv/write-csv.js';
import { writeRecordingFolder } from '../../recordings/files/write-folder.js';
import { openLayout, openRecording, type ReadOptions } from '../../recordings/open-recording.js';
import type { RecordedMatch } from '../../recordings/recording.js';
import { recordedCheat, type RecordedCheatName } from './recorded.js';

export interface CheatOptions extends ReadOptions {
  recording: string;
  /** A new or empty folder. */
  output: string;
  cheat: RecordedCheatName;
  strength?: number;
  /** The share of the honest players who are made to cheat. */
  share?: number;
  seed?: number;
}

export interface CheatedRecording {
  output: string;
  /** A player counts once in each match. */
  players: number;
  cheaters: number;
}

function* csvLinesOf(header: string[], { name, players, categories }: RecordedMatch): Generator<string> {
  yield `${csvLine(header)}\n`;
  for (const { player, ticks, columns, label, corrected } of players) {
    const lines = Array.from(ticks, (tick, row) => {
      const cells = columns.map((values, at) => {
        const value = values[row]!;
        return Number.isNaN(value) ? undefined : (categories[at]![value] ?? value);
      });
      const line = [name, player, tick, ...cells, label, corrected?.[row] || undefined];
      // The header has no column for `corrected` unless the recording declares one.
      return `${csvLine(line.slice(0, header.length))}\n`;
    });
    yield lines.join('');
  }
}

/** Copies a recording, with a simulated cheat and its label on some of the players. */
export async function cheatRecording(options: CheatOptions): Promise<CheatedRecording> {
  const { output, share = 0.5, seed = 1 } = options;
  const layout = await openLayout(options.recording);
  const cheat = recordedCheat(layout, options.cheat, options.strength, createRandom(seed, 1));
  const names = columnSpecs(layout).map(({ name }) => name);
  const label = unusedName(layout, layout.label || 'cheat');
  const header = [
    'match',
    'player',
    'tick',
    ...names,
    label,
    ...(layout.corrected ? [layout.corrected] : []),
  ];
  const result = { output, players: 0, cheaters: 0 };
  await writeRecordingFolder(output, async (folder) => {
    const recording = await openRecording(options.recording, options);
    try {
      // Each honest player adds `share` to an accumulator, and cheats when it reaches 1. This spreads the cheats evenly,
      // so that a match of two gets a cheat and an honest player.
      let accumulated = createRandom(seed)();
      for (const [at, entry] of recording.matches.entries()) {
        const match = await entry.load();
        const players = match.players.map((rows) => {
          if (rows.label !== undefined) return rows;
          accumulated += share;
          if (accumulated < 1) return rows;
          accumulated -= 1;
          result.cheaters++;
          return cheat(rows);
        });
        result.players += players.length;
        await writeFile(join(folder, `match-${at + 1}.csv`), csvLinesOf(header, { ...match, players }));
      }
    } finally {
      await recording.close();
    }
    if (result.cheaters === 0)
      throw new InputError(
        `${options.recording}: none of its ${result.players} players would cheat. Raise --share, or give a recording with more players who have no label.`,
      );
    return { ...layout, label };
  });
  return result;
}
