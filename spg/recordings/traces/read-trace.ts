import type { Layout } from '../../game/layout.generated.js';
import { matchRows, Origin } from '../../game/messages/frame.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import type { PlayerRows, RecordedMatch, Recording } from '../recording.js';
import { TracedMatch } from './traced-match.js';

/** This many rows take about 400 MB for the arena, and are 23 hours of one player. */
const MAX_TRACE_ROWS = 5_000_000;
const GROWTH = { factor: 1.5, minRows: 256 };

/** One player's rows so far, in arrays that have room for more. */
interface GrowingRows extends PlayerRows {
  length: number;
  corrected: Uint8Array;
}

function allocate(player: string, width: number, capacity: number): GrowingRows {
  return {
    player,
    length: 0,
    ticks: new Float64Array(capacity),
    corrected: new Uint8Array(capacity),
    columns: Array.from({ length: width }, () => new Float64Array(capacity)),
  };
}

function resized({ player, length, ticks, columns, corrected }: GrowingRows, capacity: number): GrowingRows {
  const copy = allocate(player, columns.length, capacity);
  copy.length = length;
  copy.ticks.set(ticks.subarray(0, length));
  copy.corrected.set(corrected.subarray(0, length));
  copy.columns.forEach((values, index) => values.set(columns[index]!.subarray(0, length)));
  return copy;
}

/** A player's rows, with room for at least one more. */
function rowsWithRoom(players: Map<number, GrowingRows>, id: number, width: number): GrowingRows {
  const rows = players.get(id) ?? allocate(String(id), width, 0);
  if (rows.length < rows.ticks.length) return rows;
  const grown = resized(rows, GROWTH.minRows + Math.ceil(GROWTH.factor * rows.length));
  players.set(id, grown);
  return grown;
}

/** Where a stand-in replaced a player's input, the input's cells are empty and the row counts as corrected. */
function addFrame(players: Map<number, GrowingRows>, { tick, inputs, actors }: Frame): void {
  const inputCount = inputs.columns.length;
  matchRows(inputs.ids, actors.ids).forEach((actorRow, inputRow) => {
    const rows = rowsWithRoom(players, inputs.ids[inputRow]!, inputCount + actors.columns.length);
    const row = rows.length++;
    const isReal = inputs.origins[inputRow] === Origin.real;
    rows.ticks[row] = tick;
    rows.corrected[row] = Number(!isReal);
    inputs.columns.forEach(({ values }, index) => {
      rows.columns[index]![row] = isReal ? (values[inputRow] ?? NaN) : NaN;
    });
    actors.columns.forEach(({ values }, index) => {
      rows.columns[inputCount + index]![row] = values[actorRow] ?? NaN;
    });
  });
}

/** Replaces each value of a category column by its index in a list of that column's values, and returns the list. */
function encodeCategory(players: PlayerRows[], column: number): string[] {
  const codes = new Map<number, number>();
  for (const { columns } of players) {
    columns[column] = columns[column]!.map((value) => {
      if (!Number.isNaN(value) && !codes.has(value)) codes.set(value, codes.size);
      return codes.get(value) ?? NaN;
    });
  }
  return [...codes.keys()].map(String);
}

function encodeCategories({ inputs, state }: Layout, players: PlayerRows[]): string[][] {
  return [...Object.values(inputs), ...Object.values(state)].map(({ kind }, column) =>
    kind === 'category' ? encodeCategory(players, column) : [],
  );
}

/** Reads the match in a trace as the server knew it: each tick after its last rollback, without the lost input. */
export async function readTraceAsRecording(
  path: string,
  warn: (message: string) => void,
): Promise<Recording> {
  const traced = new TracedMatch(path, warn);
  const growing = new Map<number, GrowingRows>();
  let rows = 0;
  for await (const frame of traced.finalFrames()) {
    addFrame(growing, frame);
    rows += frame.inputs.ids.length;
    if (rows >= MAX_TRACE_ROWS) {
      warn(`${path} holds over ${MAX_TRACE_ROWS} rows, so only its first ${frame.tick} ticks are used.`);
      break;
    }
  }
  const { layout } = traced;
  const players = [...growing.values()].map((player): PlayerRows => resized(player, player.length));
  const match: RecordedMatch = { name: '1', players, categories: encodeCategories(layout, players) };
  const entry = {
    name: match.name,
    players: players.map(({ player }) => player),
    rows,
    load: () => Promise.resolve(match),
  };
  return { name: path, layout, matches: [entry], close: () => Promise.resolve() };
}
