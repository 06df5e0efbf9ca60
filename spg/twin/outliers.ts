// Finds the values that no play produced, such as a logger's -9999 or one tick's glitch, so that nothing is learned
// from them or scored on them. Each player's values are cut into segments at every jump, and a segment is an outlier if
// it is a detour. A respawn is not one, because the player goes on from where it put them.
import { quantile } from '../../netcode/quantile.js';
import { type ColumnSpec, columnSpecs } from '../game/columns.js';
import type { Layout } from '../game/layout.generated.js';
import type { MatchEntry, PlayerRows, RecordedMatch, Recording } from '../recordings/recording.js';
import { looksLikePlaceholder } from './placeholders.js';

/** A jump is a step that is this many times as long as a large ordinary one. */
const JUMP_FACTOR = 6;
/** A glitch lasts at most this many rows, unless it holds one constant value. */
const MAX_GLITCH_ROWS = 8;
/** A value is out of bounds when it is this many widths beyond the range of nearly all others. */
const BOUNDS_MARGIN = 3;
/** At most this share of the rows are taken to be outliers. */
const MAX_OUTLIER_SHARE = 0.01;
const MAX_SAMPLED_CHANGES = 200_000;

/** Columns that are checked together: all positions, or one other column. */
type ColumnGroup = ColumnSpec[];

interface Limits {
  group: ColumnGroup;
  /** A step of this length or more is a jump. */
  jump: number;
  /** The plausible range of each of the group's columns. */
  bounds: { low: number; high: number }[];
}

/** The indexes of the rows between two jumps, without those whose value is empty. */
type Segment = number[];

function columnGroups(layout: Layout): ColumnGroup[] {
  const columns = columnSpecs(layout);
  const positions = columns.filter(({ kind }) => kind === 'position');
  const others = columns.filter(({ kind }) => kind === 'number' || kind === 'analogue');
  return [positions, ...others.map((spec) => [spec])].filter(({ length }) => length > 0);
}

function distance({ columns }: PlayerRows, group: ColumnGroup, row: number, other: number): number {
  let squared = 0;
  for (const { at } of group) squared += (columns[at]![row]! - columns[at]![other]!) ** 2;
  return Math.sqrt(squared);
}

/** Calls `visit` for each row that has a value, with its distance from the one before. The first has Infinity. */
function forEachValue(
  rows: PlayerRows,
  group: ColumnGroup,
  visit: (row: number, step: number) => void,
): void {
  let before = -1;
  for (let row = 0; row < rows.ticks.length; row++) {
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

  constructor(private readonly group: ColumnGroup) {}

  add(rows: PlayerRows): void {
    this.rows += rows.ticks.length;
    forEachValue(rows, this.group, (row, step) => {
      if (step === 0 || step === Infinity) return;
      const isSampled = this.count % this.stride === 0;
      this.count++;
      if (!isSampled) return;
      this.changes.push({ step, values: this.group.map(({ at }) => rows.columns[at]![row]!) });
      if (this.changes.length < MAX_SAMPLED_CHANGES) return;
      // A full sample is thinned by half, which keeps it even over all rows.
      this.changes = this.changes.filter((_, at) => at % 2 === 0);
      this.stride *= 2;
    });
  }

  limits(): Limits {
    const { group, changes } = this;
    const steps = changes.map(({ step }) => step);
    // Each outlier makes two changes.
    const maxOutliers = Math.ceil((2 * MAX_OUTLIER_SHARE * this.rows) / this.stride);
    const bounds = group.map((_, axis) => {
      const values = changes.map((change) => change.values[axis]!);
      const centre = quantile(values, 0.5) ?? 0;
      const offsets = values.map((value) => Math.abs(value - centre)).filter((size) => size > 0);
      const halfWidth = robustUpperQuantile(offsets, maxOutliers);
      return {
        low: centre - (1 + 2 * BOUNDS_MARGIN) * halfWidth,
        high: centre + (1 + 2 * BOUNDS_MARGIN) * halfWidth,
      };
    });
    return { group, jump: JUMP_FACTOR * robustUpperQuantile(steps, maxOutliers), bounds };
  }
}

/**
 * The 99th percentile, or Infinity if there are no sizes. Where a value seldom changes, outliers may be a large share of
 * its changes, so up to `maxOutliers` of the largest are left out if they stand apart from the rest.
 */
function robustUpperQuantile(sizes: number[], maxOutliers: number): number {
  const sorted = sizes.toSorted((a, b) => a - b);
  const first = Math.max(sorted.length / 2, sorted.length - maxOutliers);
  const firstDetached = sorted.findIndex((size, at) => at >= first && size > JUMP_FACTOR * sorted[at - 1]!);
  return quantile(firstDetached < 0 ? sorted : sorted.slice(0, firstDetached), 0.99) ?? Infinity;
}

function splitAtJumps(rows: PlayerRows, { group, jump }: Limits): Segment[] {
  const segments: Segment[] = [];
  forEachValue(rows, group, (row, step) => {
    if (step >= jump) segments.push([row]);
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
  const isBrief = segment.length <= MAX_GLITCH_ROWS;
  if (!isBrief && segment.some((row) => distance(rows, group, row, first) > 0)) return false;
  const isOutOfBounds = group.some(({ at }, axis) => {
    const value = rows.columns[at]![first]!;
    return value < bounds[axis]!.low || value > bounds[axis]!.high;
  });
  const isPosition = group[0]!.kind === 'position';
  const columns = group.map(({ at }) => at);
  const isPlaceholder =
    isPosition && segment.every((row) => looksLikePlaceholder(columns, (at) => rows.columns[at]![row]!));
  const hasNeighbour = before !== undefined || after !== undefined;
  if (isPlaceholder && hasNeighbour) return true;
  if (before === undefined || after === undefined) return hasNeighbour && isBrief && isOutOfBounds;
  const detour = distance(rows, group, before, first) / distance(rows, group, before, after);
  // A number may go to an extreme and back, as energy does in a stun. A position cannot.
  if (!isPosition) return detour > JUMP_FACTOR && isOutOfBounds;
  return detour > (isBrief && isOutOfBounds ? 1 : JUMP_FACTOR);
}

function outlyingRows(rows: PlayerRows, limits: Limits): number[] {
  const segments = splitAtJumps(rows, limits);
  let before: number | undefined;
  const outliers: Segment[] = [];
  for (const [at, segment] of segments.entries()) {
    const after = segments[at + 1]?.[0];
    if (isOutlier(rows, limits, segment, before, after)) outliers.push(segment);
    else before = segment.at(-1);
  }
  return outliers.flat();
}

/** Some rows of one player, in which the values of a group are outliers. */
interface OutlierRows {
  player: string;
  group: ColumnGroup;
  rows: number[];
}

function withoutOutliers(match: RecordedMatch, found: OutlierRows[]): RecordedMatch {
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

/** The outliers that were found in one group of columns. */
export interface OutlierSummary {
  columns: string[];
  rows: number;
  first: { match: string; player: string; tick: number; values: number[] };
}

async function measureLimits({ layout, matches }: Pick<Recording, 'layout' | 'matches'>): Promise<Limits[]> {
  const samples = columnGroups(layout).map((group) => new ChangeSample(group));
  for (const entry of matches) {
    const { players } = await entry.load();
    for (const rows of players) for (const sample of samples) sample.add(rows);
  }
  return samples.map((sample) => sample.limits());
}

/** A summary of no rows so far, whose first outlier is at this row. */
function startSummary(
  match: string,
  { player, ticks, columns }: PlayerRows,
  group: ColumnGroup,
  row: number,
): OutlierSummary {
  const values = group.map(({ at }) => columns[at]![row]!);
  return {
    columns: group.map(({ name }) => name),
    rows: 0,
    first: { match, player, tick: ticks[row]!, values },
  };
}

/**
 * Gives the same matches with their outliers as empty cells, and a summary of those. It reads every match twice,
 * because the limits depend on all of them, and they need not fit in memory together.
 */
export async function removeOutliers(
  recording: Pick<Recording, 'layout' | 'matches'>,
): Promise<{ matches: MatchEntry[]; outliers: OutlierSummary[] }> {
  const allLimits = await measureLimits(recording);
  const summaries = new Map<ColumnGroup, OutlierSummary>();
  const cleaned: MatchEntry[] = [];
  for (const entry of recording.matches) {
    const found: OutlierRows[] = [];
    for (const playerRows of (await entry.load()).players) {
      for (const limits of allLimits) {
        const rows = outlyingRows(playerRows, limits);
        if (rows.length === 0) continue;
        const { group } = limits;
        found.push({ player: playerRows.player, group, rows });
        if (!summaries.has(group))
          summaries.set(group, startSummary(entry.name, playerRows, group, rows[0]!));
        summaries.get(group)!.rows += rows.length;
      }
    }
    const load = async (): Promise<RecordedMatch> => withoutOutliers(await entry.load(), found);
    cleaned.push(found.length > 0 ? { ...entry, load } : entry);
  }
  return { matches: cleaned, outliers: [...summaries.values()] };
}

/** The text of a warning, to follow the recording's name. */
export function describeOutliers({ columns, rows, first }: OutlierSummary): string {
  const names = columns.map((name) => `"${name}"`).join(', ');
  return (
    `set aside ${names} in ${rows} ${rows === 1 ? 'row' : 'rows'}, as far out of line with the rows around. ` +
    `The first is ${first.values.join(', ')}, in match "${first.match}", player "${first.player}", tick ${first.tick}.`
  );
}
