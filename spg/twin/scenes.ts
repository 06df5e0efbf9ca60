// Writes the questions that the twin is asked, from a match's history.
import type { ColumnSpec } from '../game/columns.js';
import type { Scenes, Series, Window } from '../game/messages/wire.generated.js';
import { nearestOthers } from './history/neighbours.js';
import type { RowFormat } from './history/row-format.js';
import { cellOf, followsLongAbsence, type SamplePoint, type Track, wasEmpty } from './history/track.js';
import { WINDOW_ROWS } from './timing.js';

export interface SceneQuery {
  id?: string;
  /** Equally many for each scene, scene after scene. */
  gaps?: ArrayLike<number>;
  /** The names of the columns to predict. */
  wanted?: string[];
  /** How long the second GSE waits for an AI AIM. */
  timeoutMs?: number;
  windowRows?: number;
  /** Adds the row after each scene's own as what was observed. */
  isAudit?: boolean;
}

/** The nearest player's window is this share of the player's own. */
const NEAREST_SHARE = 1 / 4;

/** Numbers the categories of one column in the order in which a message meets them. */
export class CategoryTable {
  readonly texts: string[] = [];
  private readonly codes = new Map<string, number>();

  codeOf(text: string | undefined): number {
    if (text === undefined) return NaN;
    if (!this.codes.has(text)) this.codes.set(text, this.texts.push(text) - 1);
    return this.codes.get(text)!;
  }
}

/** The same gaps for each of so many scenes. */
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
  const part = (at: number): Float64Array => memory.subarray(at * size, (at + 1) * size);
  return {
    length,
    ticksBack: new Float32Array(size).fill(NaN),
    columns: columns.map(({ name, at }) => ({ name, values: part(at), categories: tables[at]!.texts })),
  };
}

/** Copies the rows up to `shown` into a window, as they are seen from the scene's own spot. */
function fillWindow(
  format: RowFormat,
  window: Window,
  scene: number,
  own: SamplePoint,
  { track, row }: SamplePoint,
  tables: CategoryTable[],
): void {
  const { width } = format;
  const { cells, ticks, categories } = track;
  const start = scene * window.length;
  let count = 1;
  while (count < window.length && !followsLongAbsence(format, track, row - count + 1)) count++;
  const tick = own.track.ticks[own.row]!;
  for (let back = 0; back < count; back++) window.ticksBack[start + back] = tick - ticks[row - back]!;
  for (const { kind, at } of format.columns) {
    const { values } = window.columns[at]!;
    const newest = row * width + at;
    if (kind === 'position') {
      const place = cellOf(format, own, at);
      for (let back = 0; back < count; back++)
        if (!wasEmpty(format, track, row - back, at))
          values[start + back] = cells[newest - back * width]! - place;
    } else if (kind === 'category') {
      for (let back = 0, stored = -1, code = NaN; back < count; back++) {
        const value = cells[newest - back * width]!;
        if (value !== stored) [stored, code] = [value, tables[at]!.codeOf(categories[at]![value])];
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

/** A scene holds no row, of anyone's, after its own tick. The spots may be of different matches. */
export function writeScenes(format: RowFormat, samplePoints: SamplePoint[], query: SceneQuery = {}): Scenes {
  const { id = '', gaps = [], wanted = [], timeoutMs = 0, windowRows = WINDOW_ROWS, isAudit } = query;
  const { columns, axes, layout } = format;
  const tables = columns.map(() => new CategoryTable());
  const own = emptyWindow(format, samplePoints.length, windowRows, tables);
  const nearest = emptyWindow(format, samplePoints.length, Math.ceil(windowRows * NEAREST_SHARE), tables);
  samplePoints.forEach((samplePoint, scene) => {
    fillWindow(format, own, scene, samplePoint, samplePoint, tables);
    const [other] = nearestOthers(format, samplePoint, 1);
    if (other) fillWindow(format, nearest, scene, samplePoint, other, tables);
  });
  const judged = isAudit ? columns.filter(({ input, kind }) => input ?? kind === 'category') : [];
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
    observed: judged.map((spec) => observedSeries(format, samplePoints, spec, tables[spec.at]!)),
    timeoutMs,
  };
}
