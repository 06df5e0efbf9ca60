import { quantile } from '../../netcode/quantile.js';
import type { MatchEntry } from './recording.js';

/** Different values are counted up to here. */
export const MAX_DISTINCT = 1000;
/** A player whose rows are further apart than both of these is out of play between them. */
const HOLE = { seconds: 5, usualSteps: 8 };

/** Among enough filled cells, up to so many are wild if they lie so many times the others' range from them. */
const WILD = { filled: 200, cells: 8, ranges: 10 };

function keepExtreme(extremes: number[], value: number, order: 1 | -1): void {
  extremes.push(value);
  extremes.sort((a, b) => order * (a - b)).splice(WILD.cells + 1);
}

/** What one column holds. A step is from a player's filled cell to their next. */
export class ColumnStats {
  filled = 0;
  min = Infinity;
  max = -Infinity;
  /** How many cells are at the highest value, and at the lowest. */
  atMax = 0;
  atMin = 0;
  isWhole = true;
  /** How many players have a value, each counted once for each of their matches. */
  tracks = 0;
  steps = 0;
  rises = 0;
  falls = 0;
  /** The sum of the steps' sizes. */
  travel = 0;
  longestStep = 0;
  /** The most characters in a category's value. */
  longestText = 0;
  /** The most extreme cells, from the outermost in. */
  private readonly highest: number[] = [];
  private readonly lowest: number[] = [];
  private readonly values = new Set<number | string>();

  get distinct(): number {
    return this.values.size;
  }

  /** One player's cells, in order of tick. `texts` is empty unless the column is a category. */
  add(cells: Float64Array, texts: string[]): void {
    let last = NaN;
    for (const value of cells) {
      if (Number.isNaN(value)) continue;
      this.filled++;
      if (Number.isNaN(last)) this.tracks++;
      else this.addStep(value - last);
      if (!(value <= this.highest[WILD.cells]!)) keepExtreme(this.highest, value, -1);
      if (!(value >= this.lowest[WILD.cells]!)) keepExtreme(this.lowest, value, 1);
      if (value > this.max) [this.max, this.atMax] = [value, 0];
      if (value < this.min) [this.min, this.atMin] = [value, 0];
      if (value === this.max) this.atMax++;
      if (value === this.min) this.atMin++;
      if (value === last) continue;
      last = value;
      this.longestText = Math.max(this.longestText, texts[value]?.length ?? 0);
      this.isWhole &&= Number.isInteger(value);
      if (this.values.size < MAX_DISTINCT) this.values.add(texts[value] ?? value);
    }
  }

  /** Takes a few cells that lie far from all the others, such as a -9999, out of the range. Gives them. */
  dropOutliers(): number[] {
    const [low = 0, high = 0] = [this.lowest[WILD.cells], this.highest[WILD.cells]];
    if (this.filled < WILD.filled || low >= high) return [];
    const excess = (value: number): number => Math.max(low - value, value - high);
    const isWild = (value: number): boolean => excess(value) > WILD.ranges * (high - low);
    const wild = [...this.lowest, ...this.highest].filter(isWild);
    [this.min, this.max] = [
      this.lowest.find((value) => !isWild(value))!,
      this.highest.find((value) => !isWild(value))!,
    ];
    this.travel = Math.max(0, this.travel - wild.reduce((sum, value) => sum + 2 * excess(value), 0));
    return wild;
  }

  private addStep(step: number): void {
    this.steps++;
    if (step > 0) this.rises++;
    if (step < 0) this.falls++;
    this.travel += Math.abs(step);
    this.longestStep = Math.max(this.longestStep, Math.abs(step));
  }
}

export interface RecordingStats {
  rows: number;
  /** Different names. */
  players: number;
  /** A player counts once for each of their matches. */
  labelled: number;
  corrected: number;
  /** From each player's first row to their last, summed, without the holes. */
  playerTicks: number;
  /** The mean from one of a player's rows to the next. */
  ticksApart: number;
  columns: ColumnStats[];
}

/** The steps from each of a player's rows to the next that are play, and not holes. */
function playedSteps(ticks: Float64Array, tickRate: number): Float64Array {
  const steps = ticks.subarray(1).map((tick, at) => tick - ticks[at]!);
  if (steps.every((step) => step <= HOLE.seconds * tickRate)) return steps;
  const longest = Math.max(
    HOLE.seconds * tickRate,
    steps.length > 2 ? HOLE.usualSteps * quantile(steps, 0.5)! : 0,
  );
  return steps.filter((step) => step <= longest);
}

/** Goes through a recording, one match at a time. */
export async function measureRecording(matches: MatchEntry[], tickRate: number): Promise<RecordingStats> {
  const names = new Set<string>();
  const columns: ColumnStats[] = [];
  let [rows, labelled, corrected, steps, steppedTicks] = [0, 0, 0, 0, 0];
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
      player.columns.forEach((cells, at) => (columns[at] ??= new ColumnStats()).add(cells, categories[at]!));
    }
  }
  // The last row before each hole, and a player's very last, lasts for its own tick.
  const playerTicks = steppedTicks + rows - steps;
  return {
    rows,
    players: names.size,
    labelled,
    corrected,
    playerTicks,
    ticksApart: steps > 0 ? steppedTicks / steps : 1,
    columns,
  };
}
