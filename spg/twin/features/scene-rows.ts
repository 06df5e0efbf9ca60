// Gives compiled expressions the rows of a few scenes at a time, laid out as a track's are. Scenes that were written in this
// process are read from their tracks in place. Those of a message are copied into that layout.
import type { Scenes, Series, Window } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import type { TrackWindow } from '../history/track.js';
import { findSeries, type WindowSources, windowSourcesOf } from '../scenes.js';
import type { WindowName } from './expression.js';

/** One window of each scene. */
export interface WindowReader {
  /** How many rows a search goes over. Those past a scene's `count` are unknown. */
  length: number;
  /** The windows of the scenes from `first` to before `end`. The next call may overwrite them. */
  read(first: number, end: number): TrackWindow[];
}

type Buffers = Pick<TrackWindow, 'cells' | 'ticks'>[];

export function seriesNamed<Named extends { name: string }>(columns: Named[], name: string): Named {
  const series = findSeries(columns, name);
  if (series) return series;
  throw new Error(`the scenes have no column "${name}", so they are of another game than the model`);
}

function hasSameColumns({ columns }: RowFormat, { format }: WindowSources): boolean {
  return (
    columns.length === format.columns.length &&
    columns.every(
      ({ name, kind, at }) => name === format.columns[at]!.name && kind === format.columns[at]!.kind,
    )
  );
}

function messageReader(
  format: RowFormat,
  window: Window,
  usedColumns: number[],
  buffers: Buffers,
): WindowReader {
  const { length, ticksBack } = window;
  const { width } = format;
  const columns: Series[] = format.columns.map(({ name }) => seriesNamed(window.columns, name));
  const categories = columns.map((series) => series.categories);
  const origin = new Float64Array(format.axes.length);
  const copy = (scene: number, { cells, ticks }: Pick<TrackWindow, 'cells' | 'ticks'>): TrackWindow => {
    const oldest = (scene + 1) * length - 1;
    for (let row = 0; row < length; row++) ticks[row] = -ticksBack[oldest - row]!;
    for (const column of usedColumns) {
      const { values } = columns[column]!;
      for (let row = 0; row < length; row++) cells[row * width + column] = values[oldest - row]!;
    }
    return { cells, ticks, categories, runs: undefined, newest: length - 1, count: length, tick: 0, origin };
  };
  const read = (first: number, end: number): TrackWindow[] => {
    const windows: TrackWindow[] = [];
    for (let at = 0; at < end - first; at++) {
      if (buffers[at]?.ticks.length !== length)
        buffers[at] = { cells: new Float64Array(length * width), ticks: new Float64Array(length) };
      windows.push(copy(first + at, buffers[at]!));
    }
    return windows;
  };
  return { length, read };
}

/** Returns a function that opens one window of any scenes. Of a message, only `usedColumns` are read. */
export function windowOpener(
  format: RowFormat,
  name: WindowName,
  usedColumns: number[],
): (scenes: Scenes) => WindowReader {
  const buffers: Buffers = [];
  return (scenes) => {
    const sources = windowSourcesOf(scenes);
    if (!sources || !hasSameColumns(format, sources))
      return messageReader(format, scenes[name], usedColumns, buffers);
    const { length, windows } = sources[name];
    return { length, read: (first, end) => windows.slice(first, end) };
  };
}
