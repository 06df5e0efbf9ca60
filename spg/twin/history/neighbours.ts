import { KNearest } from '../../../netcode/k-nearest.js';
import { neighbourIndexAt } from './neighbour-index.js';
import type { RowFormat } from './row-format.js';
import { cellOf, recentRowAt, type SamplePoint, type Track } from './track.js';

/** Ties go by name, so that the order in which players joined plays no part. */
function hasEarlierName(track: Track, other: Track): boolean {
  return track.player < other.player;
}

/** The `count` nearest other players, nearest first, each at their last row up to the sample point's tick. */
export function nearestOthers(format: RowFormat, samplePoint: SamplePoint, count: number): SamplePoint[] {
  const { axes, width } = format;
  const { track: own, match } = samplePoint;
  const tick = own.ticks[samplePoint.row]!;
  const point = axes.map((column) => cellOf(format, samplePoint, column));
  const nearest = new KNearest(count, hasEarlierName);
  const index = neighbourIndexAt(format, match, tick);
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
