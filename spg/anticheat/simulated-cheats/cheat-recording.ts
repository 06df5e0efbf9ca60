import { InputError } from '../../../aif/sdk/index.js';
import { createRandom } from '../../../netcode/random.js';
import { unusedName } from '../../game/layout.js';
import { writeMatchCsv } from '../../recordings/csv/write-match.js';
import { writeRecordingFolder } from '../../recordings/files/write-folder.js';
import { openLayout, openRecording, type ReadOptions } from '../../recordings/open-recording.js';
import type { RecordedMatch, Recording } from '../../recordings/recording.js';
import { recordedCheat, type RecordedCheatName } from './recorded.js';

export interface CheatOptions extends ReadOptions {
  recording: string;
  /** A new or empty folder. */
  output: string;
  cheat: RecordedCheatName;
  strength?: number;
  /** The column that the cheat changes. By default, it is found from the play. */
  column?: string;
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

/** A cheat finds its columns from the first matches that together have this many rows. */
const SAMPLE_ROWS = 200_000;

async function sampleOf({ matches }: Recording): Promise<RecordedMatch[]> {
  const sample = [];
  let rows = 0;
  for (const entry of matches) {
    if (rows >= SAMPLE_ROWS) break;
    sample.push(await entry.load());
    rows += entry.rows;
  }
  return sample;
}

/** Copies a recording, with a simulated cheat and its label on some of the players. */
export async function cheatRecording(options: CheatOptions): Promise<CheatedRecording> {
  const { output, column, share = 0.5, seed = 1 } = options;
  const layout = await openLayout(options.recording);
  const labelled = { ...layout, label: unusedName(layout, layout.label || 'cheat') };
  const result = { output, players: 0, cheaters: 0 };
  await writeRecordingFolder(output, async (folder) => {
    const recording = await openRecording(options.recording, options);
    try {
      const sample = await sampleOf(recording);
      const cheat = recordedCheat(layout, options.cheat, options.strength, createRandom(seed, 1), {
        column,
        sample,
      });
      // Each honest player adds `share` to an accumulator, and cheats when it reaches 1. This spreads the cheats evenly,
      // so that a match of two gets a cheat and an honest player.
      let accumulated = createRandom(seed)();
      for (const [at, entry] of recording.matches.entries()) {
        const match = sample[at] ?? (await entry.load());
        const players = match.players.map((rows) => {
          if (rows.label !== undefined) return rows;
          accumulated += share;
          if (accumulated < 1) return rows;
          accumulated -= 1;
          result.cheaters++;
          return cheat(rows, match);
        });
        result.players += players.length;
        await writeMatchCsv(folder, at, labelled, { ...match, players });
      }
    } finally {
      await recording.close();
    }
    if (result.cheaters === 0)
      throw new InputError(
        `${options.recording}: none of its ${result.players} players would cheat. Raise --share, or give a recording with more players who have no label.`,
      );
    return labelled;
  });
  return result;
}
