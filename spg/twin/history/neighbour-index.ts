// Narrows the search for a player's neighbours, which would otherwise grow as the square of the players.
import type { RowFormat } from './row-format.js';
import { rowAt, type SamplePoint, type Track } from './track.js';

/** The players at one tick, in order along the first axis, and their positions one after another. */
interface Crowd {
  tracks: Track[];
  positions: Float64Array;
}

/** With fewer, looking at all of them is as fast. */
const FEWEST_PLAYERS = 16;
const KEPT_TICKS = 128;

const crowds = new WeakMap<readonly Track[], Map<number, Crowd>>();

/** Says that these tracks get their rows a whole tick at a time, so that what was seen at a tick stays true. */
export function enableNeighbourIndex(match: readonly Track[]): void {
  if (!crowds.has(match)) crowds.set(match, new Map());
}

/** A player's last row up to a tick, or -1 if there is none that is recent. */
export function rowSeenAt({ timing }: RowFormat, track: Track, tick: number): number {
  if (track.ticks[0]! > tick || track.ticks[track.length - 1]! < tick - timing.maxGap) return -1;
  const row = rowAt(track, tick);
  return tick - track.ticks[row]! > timing.maxGap ? -1 : row;
}

function gather(format: RowFormat, match: readonly Track[], tick: number): Crowd {
  const { axes, width } = format;
  const seen: { track: Track; start: number; along: number }[] = [];
  for (const track of match) {
    const start = rowSeenAt(format, track, tick) * width;
    if (start >= 0 && !axes.some((column) => Number.isNaN(track.cells[start + column])))
      seen.push({ track, start, along: track.cells[start + axes[0]!]! });
  }
  seen.sort((a, b) => a.along - b.along);
  const positions = new Float64Array(seen.length * axes.length);
  let at = 0;
  for (const { track, start } of seen)
    for (const column of axes) positions[at++] = track.cells[start + column]!;
  return { tracks: seen.map(({ track }) => track), positions };
}

/** Some of the match's tracks, among which are the `count` nearest to the spot, and any as near as those. */
export function candidatesNear(format: RowFormat, samplePoint: SamplePoint, count: number): readonly Track[] {
  const { track, row, match } = samplePoint;
  const { axes, width } = format;
  const byTick = match.length >= FEWEST_PLAYERS && axes.length > 0 && count > 0 && crowds.get(match);
  if (!byTick) return match;
  const tick = track.ticks[row]!;
  if (!byTick.has(tick)) {
    if (byTick.size >= KEPT_TICKS) byTick.delete(byTick.keys().next().value!);
    byTick.set(tick, gather(format, match, tick));
  }
  const own = axes.map((column) => track.cells[row * width + column]!);
  return sweep(byTick.get(tick)!, track, own, count);
}

/** Goes outwards along the first axis, until that alone puts the rest too far away. */
function sweep({ tracks, positions }: Crowd, except: Track, point: number[], count: number): Track[] {
  const size = point.length;
  let right = 0;
  for (let high = tracks.length; right < high;) {
    const middle = (right + high) >>> 1;
    if (positions[middle * size]! < point[0]!) right = middle + 1;
    else high = middle;
  }
  /** The least squared distances so far, in rising order. */
  const least = new Array<number>(count).fill(Infinity);
  const found: Track[] = [];
  for (let left = right - 1; left >= 0 || right < tracks.length;) {
    const toLeft = left >= 0 ? point[0]! - positions[left * size]! : Infinity;
    const toRight = right < tracks.length ? positions[right * size]! - point[0]! : Infinity;
    if (!(Math.min(toLeft, toRight) ** 2 <= least[count - 1]!)) break;
    const at = toLeft < toRight ? left-- : right++;
    let squared = 0;
    for (let axis = 0; axis < size; axis++) squared += (positions[at * size + axis]! - point[axis]!) ** 2;
    if (!(squared <= least[count - 1]!) || tracks[at] === except) continue;
    found.push(tracks[at]!);
    let place = count - 1;
    for (; place > 0 && least[place - 1]! > squared; place--) least[place] = least[place - 1]!;
    least[place] = squared;
  }
  return found;
}
