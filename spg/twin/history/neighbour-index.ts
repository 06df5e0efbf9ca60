// A spatial index for the search of a player's neighbours, whose cost would otherwise grow as the square of the
// players. It is sort and sweep: players are sorted along one axis, and a search goes outwards along that axis.
//
// The libraries measured no better for this job, which is to build an index and find the exact 3 nearest of every
// player, on 1 to 3 axes. With 8 to 1,000 players, flatbush and static-kdtree took at least 1.3 times the processor
// time. kdbush has no nearest search, so its radius has to be guessed. It took half the time for 1,000 evenly spread
// players, but up to four times as long for players who are in clusters or on one axis.
import { countAtMost } from '../../../netcode/binary-search.js';
import type { KNearest } from '../../../netcode/k-nearest.js';
import type { RowFormat } from './row-format.js';
import { recentRowAt, type Track } from './track.js';

/** With fewer players, looking at all of them is as fast. */
export const MIN_INDEXED_PLAYERS = 16;
const MAX_CACHED_TICKS = 128;

/** The players whose position is known at one tick, sorted along the first axis. */
export class SweepIndex {
  private readonly tracks: Track[];
  private readonly firstAxis: Float64Array;
  /** Every axis of the first player, then of the second, and so on. */
  private readonly positions: Float64Array;

  constructor(format: RowFormat, match: readonly Track[], tick: number) {
    const { axes, width } = format;
    const players: { track: Track; rowStart: number; coordinate: number }[] = [];
    for (const track of match) {
      const rowStart = recentRowAt(format, track, tick) * width;
      if (rowStart >= 0 && !axes.some((column) => Number.isNaN(track.cells[rowStart + column])))
        players.push({ track, rowStart, coordinate: track.cells[rowStart + axes[0]!]! });
    }
    players.sort((a, b) => a.coordinate - b.coordinate);
    this.tracks = players.map(({ track }) => track);
    this.firstAxis = new Float64Array(players.length);
    this.positions = new Float64Array(players.length * axes.length);
    let next = 0;
    players.forEach(({ track, rowStart, coordinate }, at) => {
      this.firstAxis[at] = coordinate;
      for (const column of axes) this.positions[next++] = track.cells[rowStart + column]!;
    });
  }

  /** Offers players by squared distance, until the first axis alone puts all the rest too far away. */
  search(point: number[], except: Track, nearest: KNearest<Track>): void {
    const { tracks, firstAxis, positions } = this;
    let right = countAtMost(firstAxis, point[0]!);
    let left = right - 1;
    while (left >= 0 || right < tracks.length) {
      const toLeft = left >= 0 ? point[0]! - firstAxis[left]! : Infinity;
      const toRight = right < tracks.length ? firstAxis[right]! - point[0]! : Infinity;
      if (!(Math.min(toLeft, toRight) ** 2 <= nearest.maxDistance)) return;
      const at = toLeft < toRight ? left-- : right++;
      let squared = 0;
      for (let axis = 0; axis < point.length; axis++)
        squared += (positions[at * point.length + axis]! - point[axis]!) ** 2;
      if (squared <= nearest.maxDistance && tracks[at] !== except) nearest.offer(tracks[at]!, squared);
    }
  }
}

const indexesByMatch = new WeakMap<readonly Track[], Map<number, SweepIndex>>();

/** The caller promises to add the match's rows a whole tick at a time, so that a tick's index never goes stale. */
export function enableNeighbourIndex(match: readonly Track[]): void {
  if (!indexesByMatch.has(match)) indexesByMatch.set(match, new Map());
}

/** The match's index at a tick, which is built at first use. Undefined if the match has none enabled, or needs none. */
export function neighbourIndexAt(
  format: RowFormat,
  match: readonly Track[],
  tick: number,
): SweepIndex | undefined {
  if (match.length < MIN_INDEXED_PLAYERS || format.axes.length === 0) return undefined;
  const byTick = indexesByMatch.get(match);
  if (byTick && !byTick.has(tick)) {
    if (byTick.size >= MAX_CACHED_TICKS) byTick.delete(byTick.keys().next().value!);
    byTick.set(tick, new SweepIndex(format, match, tick));
  }
  return byTick?.get(tick);
}
