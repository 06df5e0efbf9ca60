import { columnSpecs } from '../game/columns.js';
import { positionColumns } from '../game/layout.js';
import { openRecording, type ReadOptions } from './open-recording.js';
import type { SetAsideCount } from './set-aside.js';
import { measureRecording } from './statistics.js';

export interface ColumnInfo {
  name: string;
  kind: string;
  /** The AI AIM that predicts the column. It is absent for a context column. */
  predictedBy: string | undefined;
  emptyCells: number;
  /** The range of the values. It is absent for a category, and for a column that is always empty. */
  min?: number;
  max?: number;
  /** For a category, how many different values it has, counted up to 1,000. */
  values?: number;
}

/** What "aif recording info" prints. */
export interface RecordingInfo {
  recording: string;
  tickRate: number;
  matches: number;
  players: number;
  rows: number;
  /** The minutes of play, summed over the players. A long hole in a player's rows does not count. */
  playerMinutes: number;
  /** The mean number of ticks from one of a player's rows to the next. */
  ticksBetweenRows: number;
  /** If the recording has a label, how many players have one. A player counts once for each of their matches. */
  labelled: number | undefined;
  /** If the recording marks the server's corrections, how many rows have the mark. */
  correctedRows: number | undefined;
  columns: ColumnInfo[];
  /** The lines, cells and files that were not read as play, counted by kind. */
  setAside: SetAsideCount[];
}

/** Reads and checks a whole recording, and says what it holds. */
export async function recordingInfo(path: string, options: ReadOptions = {}): Promise<RecordingInfo> {
  const recording = await openRecording(path, options);
  const { layout, matches, setAside } = recording;
  const stats = await measureRecording(matches, layout.tickRate).finally(() => recording.close());
  const columns = columnSpecs(layout).map(({ name, kind, owner, at }): ColumnInfo => {
    const { filled, min, max, distinct } = stats.columns[at]!;
    const info = { name, kind, predictedBy: owner, emptyCells: stats.rows - filled };
    if (filled === 0) options.onWarning?.(`${path}: column "${name}" is empty in every row.`);
    if (kind === 'category') return { ...info, values: distinct };
    return filled === 0 ? info : { ...info, min, max };
  });
  if (positionColumns(layout).length === 0)
    options.onWarning?.(`${path}: declares no column of kind "position", so no twin can be trained on it.`);
  return {
    recording: path,
    tickRate: layout.tickRate,
    matches: matches.length,
    players: stats.players,
    rows: stats.rows,
    playerMinutes: stats.playerTicks / layout.tickRate / 60,
    ticksBetweenRows: stats.ticksBetweenRows,
    labelled: layout.label ? stats.labelled : undefined,
    correctedRows: layout.corrected ? stats.corrected : undefined,
    columns,
    setAside,
  };
}
