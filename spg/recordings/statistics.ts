// Statistics of a recording's rows and columns, for "aif recording info" and for drafting a layout.
import { quantile } from '../../netcode/quantile.js';
import type { MatchEntry } from './recording.js';

/** Distinct values are counted up to this number. */
export const MAX_DISTINCT = 1000;
/** A step between a player's rows is a hole, and not play, if it is longer than both of these. */
const HOLE = { seconds: 5, medianSteps: 8 };

/** A column needs this many filled cells before any counts as an outlier. */
const MIN_CELLS_FOR_OUTLIERS = 200;
/** At most this many cells at each end of a column's range are outliers. */
const MAX_OUTLIERS = 8;
/** An outlier lies outside the range of the other cells by more than this many times its width. */
const OUTLIER_DISTANCE = 10;

/** Adds a value to a sorted list of the most extreme ones, and drops the least extreme if the list is full. */
function addExtreme(extremes: number[], value: number, compare: (a: number, b: number) => number): void {
  extremes.push(value);
  extremes.sort(compare).splice(MAX_OUTLIERS + 1);
}

const ascending = (a: number, b: number): number => a - b;
const descending = (a: number, b: number): number => b - a;

/** Streaming statistics of one column. A step is the change from one of a player's filled cells to their next. */
export class ColumnStats {
  /** How many cells are not empty. */
  filled = 0;
  min = Infinity;
  max = -Infinity;
  /** How many cells equal `max`, and how many equal `min`. */
  atMax = 0;
  atMin = 0;
  /** Whether every value is an integer. */
  isWhole = true;
  /** How many players have a value, each counted once for each of their matches. */
  tracks = 0;
  /** How many steps there are, and how many of them go up and down. */
  steps = 0;
  rises = 0;
  falls = 0;
  /** The sum of the steps' absolute sizes. */
  travel = 0;
  longestStep = 0;
  /** The length of the longest category value. */
  longestText = 0;
  /** The most extreme values, from the outermost inwards. */
  private readonly highest: number[] = [];
  private readonly lowest: number[] = [];
  private readonly values = new Set<number | string>();

  get distinct(): number {
    return this.values.size;
  }

  /** Adds one player's cells, in order of tick. `categories` is empty unless the column is a category. */
  add(cells: Float64Array, categories: string[]): void {
    let previous = NaN;
    for (const value of cells) {
      if (Number.isNaN(value)) continue;
      this.filled++;
      if (Number.isNaN(previous)) this.tracks++;
      else this.addStep(value - previous);
      this.addToRange(value);
      if (value !== previous) this.addValue(value, categories[value]);
      previous = value;
    }
  }

  /** Removes a few cells that lie far from all the others, such as a -9999, from the range. Returns their values. */
  dropOutliers(): number[] {
    const low = this.lowest[MAX_OUTLIERS] ?? 0;
    const high = this.highest[MAX_OUTLIERS] ?? 0;
    if (this.filled < MIN_CELLS_FOR_OUTLIERS || low >= high) return [];
    const excess = (value: number): number => Math.max(low - value, value - high);
    const isOutlier = (value: number): boolean => excess(value) > OUTLIER_DISTANCE * (high - low);
    const outliers = [...this.lowest, ...this.highest].filter(isOutlier);
    this.min = this.lowest.find((value) => !isOutlier(value))!;
    this.max = this.highest.find((value) => !isOutlier(value))!;
    // Each outlier added a step out and a step back.
    const outlierTravel = outliers.reduce((sum, value) => sum + 2 * excess(value), 0);
    this.travel = Math.max(0, this.travel - outlierTravel);
    return outliers;
  }

  private addStep(step: number): void {
    this.steps++;
    if (step > 0) this.rises++;
    if (step < 0) this.falls++;
    this.travel += Math.abs(step);
    this.longestStep = Math.max(this.longestStep, Math.abs(step));
  }

  private addToRange(value: number): void {
    if (value > (this.highest[MAX_OUTLIERS] ?? -Infinity)) addExtreme(this.highest, value, descending);
    if (value < (this.lowest[MAX_OUTLIERS] ?? Infinity)) addExtreme(this.lowest, value, ascending);
    if (value > this.max) {
      this.max = value;
      this.atMax = 0;
    }
    if (value < this.min) {
      this.min = value;
      this.atMin = 0;
    }
    if (value === this.max) this.atMax++;
    if (value === this.min) this.atMin++;
  }

  private addValue(value: number, category: string | undefined): void {
    this.longestText = Math.max(this.longestText, category?.length ?? 0);
    this.isWhole &&= Number.isInteger(value);
    if (this.values.size < MAX_DISTINCT) this.values.add(category ?? value);
  }
}

export interface RecordingStats {
  rows: number;
  /** How many different player names there are. */
  players: number;
  /** How many players have a label, each counted once for each of their matches. */
  labelled: number;
  /** How many rows are marked as corrected by the server. */
  corrected: number;
  /** The ticks from each player's first row to their last, without the holes, summed over the players. */
  playerTicks: number;
  /** The mean step from one of a player's rows to the next. */
  ticksBetweenRows: number;
  columns: ColumnStats[];
}

/** The steps in ticks from each of a player's rows to the next, without the holes. */
function playedSteps(ticks: Float64Array, tickRate: number): Float64Array {
  const steps = ticks.subarray(1).map((tick, row) => tick - ticks[row]!);
  const minHoleTicks = HOLE.seconds * tickRate;
  if (steps.every((step) => step <= minHoleTicks)) return steps;
  const medianStep = steps.length > 2 ? quantile(steps, 0.5)! : 0;
  const maxStep = Math.max(minHoleTicks, HOLE.medianSteps * medianStep);
  return steps.filter((step) => step <= maxStep);
}

/** Computes the statistics of a recording, loading one match at a time. */
export async function measureRecording(matches: MatchEntry[], tickRate: number): Promise<RecordingStats> {
  const names = new Set<string>();
  const columns: ColumnStats[] = [];
  let rows = 0;
  let labelled = 0;
  let corrected = 0;
  let steps = 0;
  let steppedTicks = 0;
  for (const entry of matches) {
    const { players, categories } = await entry.load();
    for (const player of players) {
      names.add(player.player);
      rows += player.ticks.length;
      const played = playedSteps(player.ticks, tickRate);
      steps += played.length;
      steppedTicks += played.reduce((sum, step) => sum + step, 0);
      if (player.label !== undefined) labelled++;
      corrected += player.corrected?.reduce((sum, mark) => sum + mark, 0) ?? 0;
      player.columns.forEach((cells, index) => {
        columns[index] ??= new ColumnStats();
        columns[index].add(cells, categories[index]!);
      });
    }
  }
  // A row that no step follows, before a hole or at a player's end, counts as one tick.
  const playerTicks = steppedTicks + rows - steps;
  return {
    rows,
    players: names.size,
    labelled,
    corrected,
    playerTicks,
    ticksBetweenRows: steps > 0 ? steppedTicks / steps : 1,
    columns,
  };
}
