import { candidatesNear, rowSeenAt } from './neighbour-index.js';
import type { RowFormat } from './row-format.js';
import type { SamplePoint } from './track.js';

/** The nearest other players, each at their last row up to the spot's tick. The order of the tracks plays no part. */
export function nearestOthers(format: RowFormat, samplePoint: SamplePoint, count: number): SamplePoint[] {
  const { axes, width } = format;
  const { track: own, match } = samplePoint;
  const tick = own.ticks[samplePoint.row]!;
  const nearest: (SamplePoint & { squared: number })[] = [];
  for (const track of candidatesNear(format, samplePoint, count)) {
    const row = track === own ? -1 : rowSeenAt(format, track, tick);
    if (row < 0) continue;
    let squared = 0;
    for (const column of axes)
      squared += (track.cells[row * width + column]! - own.cells[samplePoint.row * width + column]!) ** 2;
    if (Number.isNaN(squared)) continue;
    let at = nearest.length;
    const isBefore = (other: (typeof nearest)[number]): boolean =>
      squared < other.squared || (squared === other.squared && track.player < other.track.player);
    while (at > 0 && isBefore(nearest[at - 1]!)) at--;
    if (at >= count) continue;
    nearest.splice(at, 0, { track, row, match, squared });
    if (nearest.length > count) nearest.pop();
  }
  return nearest;
}
