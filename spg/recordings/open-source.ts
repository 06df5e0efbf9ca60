import type { Layout } from '../game/layout.generated.js';
import { matchRows, Origin } from '../game/messages/frame.js';
import type { Frame } from '../game/messages/wire.generated.js';
import { isRecordingPath, openRecording } from './open-recording.js';
import type { PlayerRows, RecordedMatch, Recording } from './recording.js';
import { TracedMatch } from './traces/traced-match.js';

/** About 400 MB for the arena, and 23 hours of one player. */
const MAX_TRACE_ROWS = 5_000_000;

/** One player's rows so far, in arrays that have room for more. */
interface GrowingRows extends PlayerRows {
  length: number;
  corrected: Uint8Array;
}

function resized({ player, length, ticks, columns, corrected }: GrowingRows, capacity: number): GrowingRows {
  const copy = {
    player,
    length,
    ticks: new Float64Array(capacity),
    corrected: new Uint8Array(capacity),
    columns: columns.map(() => new Float64Array(capacity)),
  };
  copy.ticks.set(ticks.subarray(0, length));
  copy.corrected.set(corrected.subarray(0, length));
  copy.columns.forEach((values, at) => values.set(columns[at]!.subarray(0, length)));
  return copy;
}

/** Where something stood in for a player's input, its cells are empty and the row counts as corrected. */
function addFrame(players: Map<number, GrowingRows>, { tick, inputs, actors }: Frame): void {
  const sources = [...inputs.columns, ...actors.columns];
  matchRows(inputs.ids, actors.ids).forEach((actorRow, row) => {
    const id = inputs.ids[row]!;
    const empty = {
      player: String(id),
      length: 0,
      ticks: new Float64Array(0),
      corrected: new Uint8Array(0),
      columns: sources.map(() => new Float64Array(0)),
    };
    let rows = players.get(id) ?? empty;
    if (rows.length === rows.ticks.length)
      players.set(id, (rows = resized(rows, 256 + Math.ceil(1.5 * rows.length))));
    const at = rows.length++;
    rows.ticks[at] = tick;
    const isReal = inputs.origins[row] === Origin.real;
    rows.corrected[at] = Number(!isReal);
    sources.forEach(({ values }, column) => {
      const isInput = column < inputs.columns.length;
      rows.columns[column]![at] = (isInput ? (isReal ? values[row] : NaN) : values[actorRow]) ?? NaN;
    });
  });
}

/** Replaces each value of a category by its place in a list, and gives each column's list. */
function codeCategories(layout: Layout, players: PlayerRows[]): string[][] {
  return [...Object.values(layout.inputs), ...Object.values(layout.state)].map(({ kind }, column) => {
    const codes = new Map<number, number>();
    for (const { columns } of kind === 'category' ? players : []) {
      columns[column] = columns[column]!.map((value) => {
        if (!Number.isNaN(value) && !codes.has(value)) codes.set(value, codes.size);
        return codes.get(value) ?? NaN;
      });
    }
    return [...codes.keys()].map(String);
  });
}

/** The match in a trace, as the server came to know it: each tick after its last rollback, and never the lost input. */
async function readTracedMatch(path: string, warn: (message: string) => void): Promise<Recording> {
  const traced = new TracedMatch(path, warn);
  const growing = new Map<number, GrowingRows>();
  let rows = 0;
  for await (const frame of traced.finalFrames()) {
    addFrame(growing, frame);
    rows += frame.inputs.ids.length;
    if (rows < MAX_TRACE_ROWS) continue;
    warn(`${path} holds over ${MAX_TRACE_ROWS} rows, so only its first ${frame.tick} ticks are used.`);
    break;
  }
  const { layout } = traced;
  const players = [...growing.values()].map((each): PlayerRows => resized(each, each.length));
  const match: RecordedMatch = { name: '1', players, categories: codeCategories(layout, players) };
  const entry = {
    name: match.name,
    players: players.map(({ player }) => player),
    rows,
    load: () => Promise.resolve(match),
  };
  return { name: path, layout, matches: [entry], close: () => Promise.resolve() };
}

/** Reads and checks all of a recording's folder, or of a trace. */
export function openSource(
  path: string,
  options: { signal?: AbortSignal; onWarning: (message: string) => void },
): Promise<Recording> {
  return isRecordingPath(path) ? openRecording(path, options) : readTracedMatch(path, options.onWarning);
}
