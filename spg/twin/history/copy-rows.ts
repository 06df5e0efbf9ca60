import { extent } from '../../statistics.js';
import type { RowFormat } from './row-format.js';
import type { TrackWindow } from './track.js';

/** Changes some consecutive rows in place. They are laid out as a track's are. */
export type EditRows = (cells: Float64Array) => void;

/** Groups neighbouring windows that overlap in one track, as those of one block do. */
function groupOverlapping(windows: TrackWindow[]): TrackWindow[][] {
  const groups: TrackWindow[][] = [];
  for (const window of windows) {
    const first = groups.at(-1)?.[0];
    const overlaps = first?.cells === window.cells && Math.abs(first.newest - window.newest) < first.count;
    if (overlaps) groups.at(-1)!.push(window);
    else groups.push([window]);
  }
  return groups;
}

/**
 * The same windows, over edited copies of their rows. Each copy ends with the row after its newest window, so that row
 * must exist. Overlapping windows share a copy, which costs far less than one for each.
 */
export function editWindows({ width }: RowFormat, windows: TrackWindow[], edit: EditRows): TrackWindow[] {
  return groupOverlapping(windows).flatMap((group) => {
    const from = extent(group.map(({ newest, count }) => newest + 1 - count)).min;
    const to = extent(group.map(({ newest }) => newest)).max + 2;
    const cells = group[0]!.cells.slice(from * width, to * width);
    const ticks = group[0]!.ticks.subarray(from, to);
    edit(cells);
    return group.map(({ categories, newest, count, tick, origin }) => {
      return { cells, ticks, categories, runs: undefined, newest: newest - from, count, tick, origin };
    });
  });
}
