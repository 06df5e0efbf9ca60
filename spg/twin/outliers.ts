// Finds the values that no play produced, such as a logger's -9999 or one tick's glitch, so that nothing is learned
// from them or scored on them. A respawn is not one: the player goes on from where it put them.
import { quantile } from '../../netcode/quantile.js';
import { type ColumnSpec, columnSpecs } from '../game/columns.js';
import type { Layout } from '../game/layout.generated.js';
import type { MatchEntry, PlayerRows, RecordedMatch, Recording } from '../recordings/recording.js';
import { looksLikePlaceholder } from './placeholders.js';

/** A leap is this many times a large ordinary step. */
const LEAP_FACTOR = 6;
/** A glitch lasts at most so many rows, unless it holds one value. */
const MOST_GLITCH_ROWS = 8;
/** A value is out of bounds when it is this many widths beyond the range of nearly all others. */
const BOUNDS_MARGIN = 3;
/** Of the rows. */
const MOST_OUTLYING_SHARE = 0.01;
const MOST_SAMPLED_ROWS = 200_000;

/** Columns that are judged together: all positions, or one other column. */
type Group = ColumnSpec[];

interface Limits {
  group: Group;
  leap: number;
  /** For each of the group's columns. */
  bounds: { low: number; high: number }[];
}

/** The rows between two leaps, which all have a value. */
type Segment = number[];

function groupsOf(layout: Layout): Group[] {
  const columns = columnSpecs(layout);
  const positions = columns.filter(({ kind }) => kind === 'position');
  const others = columns.filter(({ kind }) => kind === 'number' || kind === 'analogue');
  return [positions, ...others.map((spec) => [spec])].filter(({ length }) => length > 0);
}

function distance({ columns }: PlayerRows, group: Group, row: number, other: number): number {
  let squared = 0;
  for (const { at } of group) squared += (columns[at]![row]! - columns[at]![other]!) ** 2;
  return Math.sqrt(squared);
}

/** Calls `visit` for each row that has a value, with its distance from the one before. The first has Infinity. */
function forEachValue(rows: PlayerRows, group: Group, visit: (row: number, step: number) => void): void {
  for (let row = 0, before = -1; row < rows.ticks.length; row++) {
    const step = distance(rows, group, row, before < 0 ? row : before);
    if (Number.isNaN(step)) continue;
    visit(row, before < 0 ? Infinity : step);
    before = row;
  }
}

/** An even sample of one group's changes. A value that is held counts once, so a long-lasting -9999 is still rare. */
class ChangeSample {
  private changes: { step: number; values: number[] }[] = [];
  private rows = 0;
  private count = 0;
  private stride = 1;

  constructor(private readonly group: Group) {}

  add(rows: PlayerRows): void {
    this.rows += rows.ticks.length;
    forEachValue(rows, this.group, (row, step) => {
      if (step === 0 || step === Infinity || this.count++ % this.stride !== 0) return;
      this.changes.push({ step, values: this.group.map(({ at }) => rows.columns[at]![row]!) });
      if (this.changes.length < MOST_SAMPLED_ROWS) return;
      this.changes = this.changes.filter((_, at) => at % 2 === 0);
      this.stride *= 2;
    });
  }

  limits(): Limits {
    const { group, changes } = this;
    const steps = changes.map(({ step }) => step);
    // Each outlier makes two changes.
    const mostOutliers = Math.ceil((2 * MOST_OUTLYING_SHARE * this.rows) / this.stride);
    const bounds = group.map((_, axis) => {
      const values = changes.map((change) => change.values[axis]!);
      const centre = quantile(values, 0.5) ?? 0;
      const offsets = values.map((value) => Math.abs(value - centre)).filter((size) => size > 0);
      const reach = largeOf(offsets, mostOutliers);
      return {
        low: centre - (1 + 2 * BOUNDS_MARGIN) * reach,
        high: centre + (1 + 2 * BOUNDS_MARGIN) * reach,
      };
    });
    return { group, leap: LEAP_FACTOR * largeOf(steps, mostOutliers), bounds };
  }
}

/**
 * The 99th percentile, or Infinity if there are no sizes. Where a value seldom changes, outliers may be a large share of
 * its changes, so up to `mostOutliers` of the largest are left out if they stand apart from the rest.
 */
function largeOf(sizes: number[], mostOutliers: number): number {
  const sorted = sizes.toSorted((a, b) => a - b);
  const first = Math.max(sorted.length / 2, sorted.length - mostOutliers);
  const apart = sorted.findIndex((size, at) => at >= first && size > LEAP_FACTOR * sorted[at - 1]!);
  return quantile(apart < 0 ? sorted : sorted.slice(0, apart), 0.99) ?? Infinity;
}

function segmentsOf(rows: PlayerRows, { group, leap }: Limits): Segment[] {
  const segments: Segment[] = [];
  forEachValue(rows, group, (row, step) => {
    if (step >= leap) segments.push([row]);
    else segments.at(-1)!.push(row);
  });
  return segments;
}

/** `before` and `after` are the ordinary rows on each side of the segment, where there are any. */
function isOutlier(
  rows: PlayerRows,
  limits: Limits,
  segment: Segment,
  before?: number,
  after?: number,
): boolean {
  const { group, bounds } = limits;
  const first = segment[0]!;
  const isBrief = segment.length <= MOST_GLITCH_ROWS;
  if (!isBrief && segment.some((row) => distance(rows, group, row, first) > 0)) return false;
  const isOutOfBounds = group.some(({ at }, axis) => {
    const value = rows.columns[at]![first]!;
    return value < bounds[axis]!.low || value > bounds[axis]!.high;
  });
  const isPosition = group[0]!.kind === 'position';
  const columns = group.map(({ at }) => at);
  const isPlaceholder =
    isPosition && segment.every((row) => looksLikePlaceholder(columns, (at) => rows.columns[at]![row]!));
  if (isPlaceholder && (before ?? after) !== undefined) return true;
  if (before === undefined || after === undefined)
    return isBrief && isOutOfBounds && (before ?? after) !== undefined;
  const detour = distance(rows, group, before, first) / distance(rows, group, before, after);
  // A number may well go to an extreme and back, as energy does in a stun. A position cannot.
  if (!isPosition) return detour > LEAP_FACTOR && isOutOfBounds;
  return detour > (isBrief && isOutOfBounds ? 1 : LEAP_FACTOR);
}

function outlyingRows(rows: PlayerRows, limits: Limits): number[] {
  const segments = segmentsOf(rows, limits);
  let before: number | undefined;
  return segments.flatMap((segment, at) => {
    if (isOutlier(rows, limits, segment, before, segments[at + 1]?.[0])) return segment;
    before = segment.at(-1);
    return [];
  });
}

/** Some rows of one player, in which the values of a group are outliers. */
interface Outliers {
  player: string;
  group: Group;
  rows: number[];
}

function withoutOutliers(match: RecordedMatch, found: Outliers[]): RecordedMatch {
  const players = match.players.map((rows) => {
    const columns = [...rows.columns];
    for (const outliers of found.filter(({ player }) => player === rows.player)) {
      for (const { at } of outliers.group) {
        columns[at] = columns[at]!.slice();
        for (const row of outliers.rows) columns[at][row] = NaN;
      }
    }
    return { ...rows, columns };
  });
  return { ...match, players };
}

/** What was set aside in one group of columns. */
export interface OutlierSummary {
  columns: string[];
  rows: number;
  first: { match: string; player: string; tick: number; values: number[] };
}

/** Gives the same matches with their outliers as empty cells, and what those were. */
export async function removeOutliers({
  layout,
  matches,
}: Pick<Recording, 'layout' | 'matches'>): Promise<{ matches: MatchEntry[]; outliers: OutlierSummary[] }> {
  const samples = groupsOf(layout).map((group) => new ChangeSample(group));
  for (const entry of matches)
    for (const rows of (await entry.load()).players) for (const sample of samples) sample.add(rows);
  const allLimits = samples.map((sample) => sample.limits());

  const setAside = new Map<Group, OutlierSummary>();
  const cleaned: MatchEntry[] = [];
  for (const entry of matches) {
    const found: Outliers[] = [];
    for (const own of (await entry.load()).players) {
      for (const limits of allLimits) {
        const [{ group }, { player }, rows] = [limits, own, outlyingRows(own, limits)];
        if (rows.length === 0) continue;
        found.push({ player, group, rows });
        const values = group.map(({ at }) => own.columns[at]![rows[0]!]!);
        const first = { match: entry.name, player, tick: own.ticks[rows[0]!]!, values };
        const earlier = setAside.get(group) ?? { columns: group.map(({ name }) => name), rows: 0, first };
        setAside.set(group, { ...earlier, rows: earlier.rows + rows.length });
      }
    }
    cleaned.push(
      found.length > 0 ? { ...entry, load: async () => withoutOutliers(await entry.load(), found) } : entry,
    );
  }
  return { matches: cleaned, outliers: [...setAside.values()] };
}

/** For a warning, after the recording's name. */
export function describeOutliers({ columns, rows, first }: OutlierSummary): string {
  const names = columns.map((name) => `"${name}"`).join(', ');
  return (
    `set aside ${names} in ${rows} ${rows === 1 ? 'row' : 'rows'}, as far out of line with the rows around. ` +
    `The first is ${first.values.join(', ')}, in match "${first.match}", player "${first.player}", tick ${first.tick}.`
  );
}
