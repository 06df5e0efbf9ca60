// Gives compiled expressions one scene's rows at a time, laid out as a track's are. Scenes that were written in this
// process are read from their tracks in place. Those of a message are copied into that layout.
import type { Scenes, Series, Window } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { findSeries, type TrackWindow, type WindowSources, windowSourcesOf } from '../scenes.js';
import type { WindowName } from './expression.js';

/** One window of each scene. */
export interface WindowReader {
  /** How many rows a search goes over. Those past a scene's `count` are unknown. */
  length: number;
  /** The next call may overwrite the result. */
  at(scene: number): TrackWindow;
}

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

function messageReader(format: RowFormat, window: Window, usedColumns: number[]): WindowReader {
  const { length, ticksBack } = window;
  const { width } = format;
  const columns: Series[] = format.columns.map(({ name }) => seriesNamed(window.columns, name));
  const rows: TrackWindow = {
    cells: new Float64Array(length * width),
    ticks: new Float64Array(length),
    categories: columns.map(({ categories }) => categories),
    newest: length - 1,
    count: length,
    tick: 0,
    origin: format.axes.map(() => 0),
  };
  return {
    length,
    at(scene) {
      const { cells, ticks } = rows;
      const oldest = (scene + 1) * length - 1;
      for (let row = 0; row < length; row++) ticks[row] = -ticksBack[oldest - row]!;
      for (const column of usedColumns) {
        const { values } = columns[column]!;
        for (let row = 0; row < length; row++) cells[row * width + column] = values[oldest - row]!;
      }
      return rows;
    },
  };
}

/** Of a message, only `usedColumns` are read. */
export function windowReader(
  format: RowFormat,
  scenes: Scenes,
  name: WindowName,
  usedColumns: number[],
): WindowReader {
  const sources = windowSourcesOf(scenes);
  if (!sources || !hasSameColumns(format, sources)) return messageReader(format, scenes[name], usedColumns);
  const { length, windows } = sources[name];
  return { length, at: (scene) => windows[scene]! };
}
