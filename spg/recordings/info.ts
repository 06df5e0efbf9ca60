import { columnSpecs } from '../game/columns.js';
import { positionColumns } from '../game/layout.js';
import { openRecording, type ReadOptions } from './open-recording.js';
import type { SetAsideCount } from './set-aside.js';
import { measureRecording } from './statistics.js';

export interface ColumnInfo {
  name: string;
  kind: string;
  /** The AI AIM that predicts it. Context has none. */
  predictedBy: string | undefined;
  emptyCells: number;
  /** Of a column that is no category, and has a value. */
  min?: number;
  max?: number;
  /** Of a category, counted up to 1000. */
  values?: number;
}

export interface RecordingInfo {
  recording: string;
  tickRate: number;
  matches: number;
  players: number;
  rows: number;
  /** Without the long holes in a player's rows. */
  playerMinutes: number;
  ticksBetweenRows: number;
  /** With a label: how many players have one, counted once for each of their matches. */
  labelled: number | undefined;
  /** With a mark for corrections: how many rows have it. */
  correctedRows: number | undefined;
  columns: ColumnInfo[];
  setAside: SetAsideCount[];
}

/** Reads and checks a whole recording, and says what it holds. */
export async function recordingInfo(path: string, options: ReadOptions = {}): Promise<RecordingInfo> {
  const recording = await openRecording(path, options);
  const { layout, matches, setAside } = recording;
  const measures = await measureRecording(matches, layout.tickRate).finally(() => recording.close());
  const columns = columnSpecs(layout).map(({ name, kind, owner, at }): ColumnInfo => {
    const { filled, min, max, distinct } = measures.columns[at]!;
    const info = { name, kind, predictedBy: owner, emptyCells: measures.rows - filled };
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
    players: measures.players,
    rows: measures.rows,
    playerMinutes: measures.playerTicks / layout.tickRate / 60,
    ticksBetweenRows: measures.ticksApart,
    labelled: layout.label ? measures.labelled : undefined,
    correctedRows: layout.corrected ? measures.corrected : undefined,
    columns,
    setAside,
  };
}
