// Writes the twin's input from a match's history. A scene is a window of one player's latest rows, and a shorter window
// of the nearest other player's. One message holds many scenes, in columns.
import type { ColumnSpec } from '../game/columns.js';
import type { Scenes, Series, Window } from '../game/messages/wire.generated.js';
import { type EditRows, editWindows } from './history/copy-rows.js';
import { nearestOtherOfEach } from './history/neighbours.js';
import type { RowFormat } from './history/row-format.js';
import {
  cellOf,
  followsLongAbsence,
  type SamplePoint,
  type Track,
  type TrackWindow,
  wasEmpty,
} from './history/track.js';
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

type Windows = Pick<Scenes, 'own' | 'nearest'>;

/** A hidden property of what `writeScenes` gives. A WeakMap would keep every batch alive through a minor collection. */
const WINDOWS = Symbol('windows');

interface LazyScenes {
  /** Where the windows lie, or else the copies of them. */
  [WINDOWS]?: { sources: WindowSources; tables: CategoryTable[] } | Windows;
}

/**
 * `writeScenes` copies the windows out of the tracks only when `own` or `nearest` is first read, as it is to send the
 * scenes. Until then, this says where they lie.
 */
export function windowSourcesOf(scenes: Scenes): WindowSources | undefined {
  const windows = (scenes as LazyScenes)[WINDOWS];
  return windows && 'sources' in windows ? windows.sources : undefined;
}

/**
 * A copy of an audit's scenes in which the players' own rows are edited, with no window copied. The windows must
 * still be in their tracks.
 */
export function withEditedRows(scenes: Scenes, edit: EditRows): Scenes {
  const windows = (scenes as LazyScenes)[WINDOWS];
  if (!windows || !('sources' in windows))
    throw new Error('the windows have been copied out of their tracks');
  const { sources, tables } = windows;
  const own = { ...sources.own, windows: editWindows(sources.format, sources.own.windows, edit) };
  const { id, layout, players, ticks, place, gaps, wanted, observed, timeoutMs } = scenes;
  const fields = { id, layout, players, ticks, place, gaps, wanted, observed, timeoutMs };
  return withLazyWindows(fields, { ...sources, own }, tables);
}

/** Each scene's last known value of a column other than a position. It copies no window. */
export function latestValues(scenes: Scenes, name: string): Series {
  const sources = windowSourcesOf(scenes);
  if (!sources) {
    const { values, categories } = findSeries(scenes.own.columns, name)!;
    const latest = new Float64Array(scenes.players.length).map(
      (_, scene) => values[scene * scenes.own.length]!,
    );
    return { name, values: latest, categories };
  }
  const { format, own } = sources;
  const { kind, at } = findSeries(format.columns, name)!;
  const table = new CategoryTable();
  const values = new Float64Array(own.windows.length);
  own.windows.forEach(({ cells, newest, categories }, scene) => {
    const value = cells[newest * format.width + at]!;
    values[scene] = kind === 'category' ? table.codeOf(categories[at]![value]) : value;
  });
  return { name, values, categories: table.texts };
}

const NO_ROWS = new Float64Array(0);
const NOBODY: Omit<SamplePoint, 'match'> = {
  track: { player: '', length: 0, ticks: NO_ROWS, cells: NO_ROWS, categories: [] },
  row: -1,
};

/** At most `length` rows, from a sample point's backwards, and none from before a long absence. */
function trackWindow(
  format: RowFormat,
  samplePoint: SamplePoint | undefined,
  length: number,
  tick: number,
  origin: TrackWindow['origin'],
): TrackWindow {
  const { track, row } = samplePoint ?? NOBODY;
  const { cells, ticks, categories, runs } = track;
  let count = Math.min(length, row + 1);
  if (count > 0 && ticks[row]! - ticks[row - count + 1]! > format.timing.maxAhead) {
    count = 1;
    while (count < length && !followsLongAbsence(format, track, row - count + 1)) count++;
  }
  return { cells, ticks, categories, runs, newest: row, count, tick, origin };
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

function copyWindows(sources: WindowSources, tables: CategoryTable[]): Windows {
  const { format } = sources;
  const own = emptyWindow(format, sources.own, tables);
  const nearest = emptyWindow(format, sources.nearest, tables);
  sources.own.windows.forEach((rows, scene) => {
    fillWindow(format, own, scene * own.length, rows, tables);
    fillWindow(format, nearest, scene * nearest.length, sources.nearest.windows[scene]!, tables);
  });
  return { own, nearest };
}

/** Every batch has the same two getters, since V8 is slow with objects whose getters differ. */
function windowGetter(name: keyof Windows): PropertyDescriptor {
  function get(this: LazyScenes): Window {
    const known = this[WINDOWS]!;
    // The reader may change the copies, so from here on they are the scenes' rows.
    const windows = 'sources' in known ? copyWindows(known.sources, known.tables) : known;
    this[WINDOWS] = windows;
    return windows[name];
  }
  return { get, enumerable: true };
}

const WINDOW_GETTERS = { own: windowGetter('own'), nearest: windowGetter('nearest') };

function withLazyWindows(
  fields: Omit<Scenes, keyof Windows>,
  sources: WindowSources,
  tables: CategoryTable[],
): Scenes {
  Object.defineProperty(fields, WINDOWS, { value: { sources, tables }, writable: true });
  return Object.defineProperties(fields, WINDOW_GETTERS) as Scenes;
}

function findWindows(format: RowFormat, samplePoints: SamplePoint[], windowRows: number): WindowSources {
  const own: WindowSources['own'] = { length: windowRows, windows: [] };
  const nearest: WindowSources['own'] = { length: nearestRowsFor(windowRows), windows: [] };
  const { axes } = format;
  const others = nearestOtherOfEach(format, samplePoints);
  samplePoints.forEach((samplePoint, scene) => {
    const tick = samplePoint.track.ticks[samplePoint.row]!;
    const origin = new Float64Array(axes.length);
    for (let axis = 0; axis < axes.length; axis++) origin[axis] = cellOf(format, samplePoint, axes[axis]!);
    own.windows.push(trackWindow(format, samplePoint, own.length, tick, origin));
    nearest.windows.push(trackWindow(format, others[scene], nearest.length, tick, origin));
  });
  return { format, own, nearest };
}

/** An audit observes every column but the numbers of physics and context, whose surprise would say nothing. */
function isObserved({ kind, owner }: ColumnSpec): boolean {
  return kind === 'category' || (owner !== undefined && owner !== 'pe-ai');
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
  const values = new Float64Array(samplePoints.length);
  for (let scene = 0; scene < values.length; scene++)
    values[scene] = valueAt(samplePoints[scene]!.track, samplePoints[scene]!.row + 1);
  return { name, values, categories: table.texts };
}

/** A scene holds no row, of any player, from after its own tick. The sample points may come from different matches. */
export function writeScenes(format: RowFormat, samplePoints: SamplePoint[], query: SceneQuery = {}): Scenes {
  const { id = '', gaps = [], wanted = [], timeoutMs = 0, windowRows = WINDOW_ROWS, isAudit } = query;
  const { columns, axes, layout } = format;
  const tables = columns.map(() => new CategoryTable());
  const sources = findWindows(format, samplePoints, windowRows);
  const { windows } = sources.own;
  const observed = isAudit ? columns.filter(isObserved) : [];
  const scenes: Omit<Scenes, keyof Windows> = {
    id,
    layout,
    players: samplePoints.map(({ track }) => track.player),
    ticks: new Float64Array(windows.map(({ tick }) => tick)),
    place: axes.map((column, axis) => ({
      name: columns[column]!.name,
      values: new Float64Array(windows.map(({ origin }) => origin[axis]!)),
    })),
    gaps: new Uint32Array(gaps),
    wanted,
    observed: observed.map((spec) => observedSeries(format, samplePoints, spec, tables[spec.at]!)),
    timeoutMs,
  };
  return withLazyWindows(scenes, sources, tables);
}
