// Writes the twin's input from a match's history. A scene is a window of one player's latest rows, and a shorter window
// of the nearest other player's. One message holds many scenes, in columns.
import type { ColumnSpec } from '../game/columns.js';
import type { Scenes, Series, Window } from '../game/messages/wire.generated.js';
import { nearestOthers } from './history/neighbours.js';
import type { RowFormat } from './history/row-format.js';
import { cellOf, followsLongAbsence, type SamplePoint, type Track, wasEmpty } from './history/track.js';
import { nearestRowsFor, WINDOW_ROWS } from './timing.js';

/** What the twin is asked about some scenes. */
export interface SceneQuery {
  id?: string;
  /** The gap lengths to predict: those of the first scene, then equally many for the second, and so on. */
  gaps?: ArrayLike<number>;
  /** The names of the columns to predict. */
  wanted?: string[];
  /** How long the second GSE waits for an AI AIM. */
  timeoutMs?: number;
  windowRows?: number;
  /** Adds the row that followed each scene as `observed`, so that the twin can say how surprising it was. */
  isAudit?: boolean;
}

/** Dictionary-encodes one category column of a message, in order of first appearance. */
export class CategoryTable {
  readonly texts: string[] = [];
  private readonly codes = new Map<string, number>();

  codeOf(text: string | undefined): number {
    if (text === undefined) return NaN;
    if (!this.codes.has(text)) this.codes.set(text, this.texts.push(text) - 1);
    return this.codes.get(text)!;
  }
}

/** Repeats the same gap lengths for each of `scenes` scenes. */
export function gapsForEach(scenes: number, gaps: readonly number[]): Uint32Array {
  return new Uint32Array(scenes * gaps.length).map((_, at) => gaps[at % gaps.length]!);
}

/** How many gaps each scene has. */
export function gapCount({ gaps, players }: Pick<Scenes, 'gaps' | 'players'>): number {
  return gaps.length / Math.max(1, players.length);
}

export function findSeries<Named extends { name: string }>(
  columns: Named[],
  name: string,
): Named | undefined {
  return columns.find((series) => series.name === name);
}

function emptyWindow(
  { columns }: RowFormat,
  scenes: number,
  length: number,
  tables: CategoryTable[],
): Window {
  const size = scenes * length;
  const memory = new Float64Array(size * columns.length).fill(NaN);
  const columnValues = (at: number): Float64Array => memory.subarray(at * size, (at + 1) * size);
  return {
    length,
    ticksBack: new Float32Array(size).fill(NaN),
    columns: columns.map(({ name, at }) => ({
      name,
      values: columnValues(at),
      categories: tables[at]!.texts,
    })),
  };
}

/** Copies a track's rows, from `row` backwards, into a window. Ticks and positions are relative to `origin`. */
function fillWindow(
  format: RowFormat,
  window: Window,
  scene: number,
  origin: SamplePoint,
  { track, row }: SamplePoint,
  tables: CategoryTable[],
): void {
  const { width } = format;
  const { cells, ticks, categories } = track;
  const start = scene * window.length;
  let count = 1;
  while (count < window.length && !followsLongAbsence(format, track, row - count + 1)) count++;
  const tick = origin.track.ticks[origin.row]!;
  for (let back = 0; back < count; back++) window.ticksBack[start + back] = tick - ticks[row - back]!;
  for (const { kind, at } of format.columns) {
    const { values } = window.columns[at]!;
    const newest = row * width + at;
    if (kind === 'position') {
      const originValue = cellOf(format, origin, at);
      for (let back = 0; back < count; back++)
        if (!wasEmpty(format, track, row - back, at))
          values[start + back] = cells[newest - back * width]! - originValue;
    } else if (kind === 'category') {
      // A category seldom changes from row to row, so it is looked up only when it does.
      let previous = -1;
      let code = NaN;
      for (let back = 0; back < count; back++) {
        const value = cells[newest - back * width]!;
        if (value !== previous) code = tables[at]!.codeOf(categories[at]![value]);
        previous = value;
        values[start + back] = code;
      }
    } else {
      for (let back = 0; back < count; back++) values[start + back] = cells[newest - back * width]!;
    }
  }
}

function observedSeries(
  format: RowFormat,
  samplePoints: SamplePoint[],
  spec: ColumnSpec,
  table: CategoryTable,
): Series {
  const { name, kind, at } = spec;
  const valueAt = (track: Track, row: number): number => {
    const value = wasEmpty(format, track, row, at) ? NaN : track.cells[row * format.width + at]!;
    return kind === 'category' ? table.codeOf(track.categories[at]![value]) : value;
  };
  const values = Float64Array.from(samplePoints, ({ track, row }) => valueAt(track, row + 1));
  return { name, values, categories: table.texts };
}

/** A scene holds no row, of any player, from after its own tick. The sample points may come from different matches. */
export function writeScenes(format: RowFormat, samplePoints: SamplePoint[], query: SceneQuery = {}): Scenes {
  const { id = '', gaps = [], wanted = [], timeoutMs = 0, windowRows = WINDOW_ROWS, isAudit } = query;
  const { columns, axes, layout } = format;
  const tables = columns.map(() => new CategoryTable());
  const own = emptyWindow(format, samplePoints.length, windowRows, tables);
  const nearest = emptyWindow(format, samplePoints.length, nearestRowsFor(windowRows), tables);
  samplePoints.forEach((samplePoint, scene) => {
    fillWindow(format, own, scene, samplePoint, samplePoint, tables);
    const [other] = nearestOthers(format, samplePoint, 1);
    if (other) fillWindow(format, nearest, scene, samplePoint, other, tables);
  });
  const observed = isAudit ? columns.filter(({ input, kind }) => input ?? kind === 'category') : [];
  return {
    id,
    layout,
    players: samplePoints.map(({ track }) => track.player),
    ticks: Float64Array.from(samplePoints, ({ track, row }) => track.ticks[row]!),
    place: axes.map((axis) => ({
      name: columns[axis]!.name,
      values: Float64Array.from(samplePoints, (samplePoint) => cellOf(format, samplePoint, axis)),
    })),
    own,
    nearest,
    gaps: Uint32Array.from(gaps),
    wanted,
    observed: observed.map((spec) => observedSeries(format, samplePoints, spec, tables[spec.at]!)),
    timeoutMs,
  };
}
