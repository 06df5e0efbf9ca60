// Writes the twin's input from a match's history. A scene is a window of one player's latest rows, and a shorter window
// of the nearest other player's. One message holds many scenes, in columns.
import type { ColumnSpec } from '../game/columns.js';
import type { Scenes, Series, Window } from '../game/messages/wire.generated.js';
import { nearestOtherOfEach } from './history/neighbours.js';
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

/** A window as it lies in a track. Rows are never changed once they are in a track, so it stays valid. */
export interface TrackWindow extends Pick<Track, 'cells' | 'ticks' | 'categories'> {
  /** The window is this row and those before it, `count` in all. */
  newest: number;
  count: number;
  /** The scene's tick and position, to which the window's are relative. */
  tick: number;
  origin: number[];
}

/** Where the windows of some scenes lie. */
export interface WindowSources extends Record<'own' | 'nearest', { length: number; windows: TrackWindow[] }> {
  format: RowFormat;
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

const uncopied = new WeakMap<Scenes, WindowSources>();

/**
 * `writeScenes` copies the windows out of the tracks only when `own` or `nearest` is first read, as it is to send the
 * scenes. Until then, this says where they lie.
 */
export function windowSourcesOf(scenes: Scenes): WindowSources | undefined {
  return uncopied.get(scenes);
}

const NO_ROWS = new Float64Array(0);

/** At most `length` rows, from a sample point's backwards, and none from before a long absence. */
function trackWindow(
  format: RowFormat,
  samplePoint: SamplePoint | undefined,
  length: number,
  tick: number,
  origin: number[],
): TrackWindow {
  if (!samplePoint)
    return { cells: NO_ROWS, ticks: NO_ROWS, categories: [], newest: 0, count: 0, tick, origin };
  const { track, row } = samplePoint;
  const { cells, ticks, categories } = track;
  let count = Math.min(length, row + 1);
  if (ticks[row]! - ticks[row - count + 1]! > format.timing.maxAhead) {
    count = 1;
    while (count < length && !followsLongAbsence(format, track, row - count + 1)) count++;
  }
  return { cells, ticks, categories, newest: row, count, tick, origin };
}

/** Copies one scene's rows into a message's window, from the index `start` on. */
function fillWindow(
  format: RowFormat,
  window: Window,
  start: number,
  rows: TrackWindow,
  tables: CategoryTable[],
): void {
  const { width, axes } = format;
  const { cells, ticks, categories, newest: row, count, tick, origin } = rows;
  for (let back = 0; back < count; back++) window.ticksBack[start + back] = tick - ticks[row - back]!;
  for (const { kind, at } of format.columns) {
    const { values } = window.columns[at]!;
    const newest = row * width + at;
    if (kind === 'position') {
      const originValue = origin[axes.indexOf(at)]!;
      for (let back = 0; back < count; back++)
        if (!wasEmpty(format, rows, row - back, at))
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

function emptyWindow(
  { columns }: RowFormat,
  { length, windows }: WindowSources['own'],
  tables: CategoryTable[],
): Window {
  const size = windows.length * length;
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

function copyWindows(sources: WindowSources, tables: CategoryTable[]): Pick<Scenes, 'own' | 'nearest'> {
  const { format } = sources;
  const own = emptyWindow(format, sources.own, tables);
  const nearest = emptyWindow(format, sources.nearest, tables);
  sources.own.windows.forEach((rows, scene) => {
    fillWindow(format, own, scene * own.length, rows, tables);
    fillWindow(format, nearest, scene * nearest.length, sources.nearest.windows[scene]!, tables);
  });
  return { own, nearest };
}

function findWindows(format: RowFormat, samplePoints: SamplePoint[], windowRows: number): WindowSources {
  const own: WindowSources['own'] = { length: windowRows, windows: [] };
  const nearest: WindowSources['own'] = { length: nearestRowsFor(windowRows), windows: [] };
  const others = nearestOtherOfEach(format, samplePoints);
  samplePoints.forEach((samplePoint, scene) => {
    const tick = samplePoint.track.ticks[samplePoint.row]!;
    const origin = format.axes.map((axis) => cellOf(format, samplePoint, axis));
    own.windows.push(trackWindow(format, samplePoint, own.length, tick, origin));
    nearest.windows.push(trackWindow(format, others[scene], nearest.length, tick, origin));
  });
  return { format, own, nearest };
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
  const sources = findWindows(format, samplePoints, windowRows);
  const { windows } = sources.own;
  let copies: Pick<Scenes, 'own' | 'nearest'> | undefined;
  const copied = (): Pick<Scenes, 'own' | 'nearest'> => {
    // The reader may change the copies, so from here on they are the scenes' rows.
    uncopied.delete(scenes);
    return (copies ??= copyWindows(sources, tables));
  };
  const observed = isAudit ? columns.filter(({ input, kind }) => input ?? kind === 'category') : [];
  const scenes: Scenes = {
    id,
    layout,
    players: samplePoints.map(({ track }) => track.player),
    ticks: new Float64Array(windows.map(({ tick }) => tick)),
    place: axes.map((column, axis) => ({
      name: columns[column]!.name,
      values: new Float64Array(windows.map(({ origin }) => origin[axis]!)),
    })),
    get own() {
      return copied().own;
    },
    get nearest() {
      return copied().nearest;
    },
    gaps: new Uint32Array(gaps),
    wanted,
    observed: observed.map((spec) => observedSeries(format, samplePoints, spec, tables[spec.at]!)),
    timeoutMs,
  };
  uncopied.set(scenes, sources);
  return scenes;
}
