import { KNearest } from '../../../netcode/k-nearest.js';
import { MIN_INDEXED_PLAYERS, type NeighbourIndex, neighbourIndexAt, SweepIndex } from './neighbour-index.js';
import type { RowFormat } from './row-format.js';
import { cellOf, recentRowAt, type SamplePoint, type Track } from './track.js';

/** Building an index costs about as much as this many searches without one. */
const MIN_SEARCHES_FOR_INDEX = 8;

/** Ties go by name, so that the order in which players joined plays no part. */
function hasEarlierName(track: Track, other: Track): boolean {
  return track.player < other.player;
}

function tickOf({ track, row }: SamplePoint): number {
  return track.ticks[row]!;
}

/** The `count` nearest other players, nearest first, each at their last row up to the sample point's tick. */
export function nearestOthers(
  format: RowFormat,
  samplePoint: SamplePoint,
  count: number,
  index = neighbourIndexAt(samplePoint.match, tickOf(samplePoint)),
): SamplePoint[] {
  const { axes, width } = format;
  const { track: own, match } = samplePoint;
  const tick = tickOf(samplePoint);
  const point = axes.map((column) => cellOf(format, samplePoint, column));
  const nearest = new KNearest(count, hasEarlierName);
  if (index) index.search(point, own, nearest);
  else
    for (const track of match) {
      const row = track === own ? -1 : recentRowAt(format, track, tick);
      if (row < 0) continue;
      let squared = 0;
      for (let axis = 0; axis < axes.length; axis++)
        squared += (track.cells[row * width + axes[axis]!]! - point[axis]!) ** 2;
      if (!Number.isNaN(squared)) nearest.offer(track, squared);
    }
  return nearest.items
    .map((track) => ({ track, row: recentRowAt(format, track, tick), match }))
    .filter(({ row }) => row >= 0);
}

/** The nearest other player of each sample point. Those of one crowded match at one tick share an index. */
export function nearestOtherOfEach(
  format: RowFormat,
  samplePoints: SamplePoint[],
): (SamplePoint | undefined)[] {
  const groups = new Map<readonly Track[], Map<number, { size: number; index?: NeighbourIndex }>>();
  const groupOf = samplePoints.map((samplePoint) => {
    const { match } = samplePoint;
    if (match.length < MIN_INDEXED_PLAYERS || format.axes.length === 0) return undefined;
    const byTick = groups.get(match) ?? groups.set(match, new Map()).get(match)!;
    const tick = tickOf(samplePoint);
    const group = byTick.get(tick) ?? byTick.set(tick, { size: 0 }).get(tick)!;
    group.size++;
    return group;
  });
  return samplePoints.map((samplePoint, at) => {
    const { match } = samplePoint;
    const tick = tickOf(samplePoint);
    const group = groupOf[at];
    if (group && group.size >= MIN_SEARCHES_FOR_INDEX)
      group.index ??= neighbourIndexAt(match, tick) ?? new SweepIndex(format, match, tick);
    return nearestOthers(format, samplePoint, 1, group?.index)[0];
  });
}
