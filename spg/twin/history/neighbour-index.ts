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

/** The players of a match at one tick. */
export interface NeighbourIndex {
  /** Offers by squared distance every player who may be among the nearest to a point. */
  search(point: number[], except: Track, nearest: KNearest<Track>): void;
}

/** The players whose position is known at one tick, sorted along the first axis. */
export class SweepIndex implements NeighbourIndex {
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

/**
 * The players' positions at one tick, side by side and unsorted. A search reads them all, but they cost almost nothing
 * to list, so this is the faster index unless most of the players are searched from.
 */
export class PositionList implements NeighbourIndex {
  tick = NaN;
  /** The first axis of every player, then the second, and so on. A frame's positions fit in 32 bits. */
  readonly positions: Float32Array;

  /** It lists the first `size` of the tracks. */
  constructor(
    private readonly tracks: readonly Track[],
    readonly size: number,
    axisCount: number,
  ) {
    this.positions = new Float32Array(size * axisCount);
  }

  search(point: number[], except: Track, nearest: KNearest<Track>): void {
    const { tracks, positions, size } = this;
    const first = point[0]!;
    let { maxDistance } = nearest;
    for (let at = 0; at < size; at++) {
      let squared = (positions[at]! - first) ** 2;
      if (!(squared <= maxDistance)) continue;
      for (let axis = 1; axis < point.length; axis++)
        squared += (positions[axis * size + at]! - point[axis]!) ** 2;
      if (!(squared <= maxDistance) || tracks[at] === except) continue;
      nearest.offer(tracks[at]!, squared);
      maxDistance = nearest.maxDistance;
    }
  }
}

type IndexAt = (tick: number) => NeighbourIndex | undefined;

const indexesByMatch = new WeakMap<readonly Track[], IndexAt>();

/** Makes every search in a match use the index that `indexAt` gives for its tick. */
export function setNeighbourIndexes(match: readonly Track[], indexAt: IndexAt): void {
  indexesByMatch.set(match, indexAt);
}

export function neighbourIndexAt(match: readonly Track[], tick: number): NeighbourIndex | undefined {
  return indexesByMatch.get(match)?.(tick);
}
