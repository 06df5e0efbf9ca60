import type { MatchEntry, PlayerRows } from './match.js';

/** Different values are counted up to here. */
export const MAX_COUNTED = 1000;

/** What one column holds. A step is from a player's filled cell to their next. */
export class ColumnFacts {
  filled = 0;
  min = Infinity;
  max = -Infinity;
  isWhole = true;
  steps = 0;
  rises = 0;
  falls = 0;
  /** The sum of the steps' sizes. */
  travel = 0;
  longestStep = 0;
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
      if (!Number.isNaN(last)) this.addStep(value - last);
      if (value === last) continue;
      last = value;
      this.min = Math.min(this.min, value);
      this.max = Math.max(this.max, value);
      this.isWhole &&= Number.isInteger(value);
      if (this.values.size < MAX_COUNTED) this.values.add(texts[value] ?? value);
    }
  }

  private addStep(step: number): void {
    this.steps++;
    if (step > 0) this.rises++;
    if (step < 0) this.falls++;
    this.travel += Math.abs(step);
    this.longestStep = Math.max(this.longestStep, Math.abs(step));
  }
}

export interface Measures {
  rows: number;
  /** Different names. */
  players: number;
  /** A player counts once for each of their matches. */
  labelled: number;
  /** From each player's first row to their last, summed. */
  playerTicks: number;
  /** The mean from one of a player's rows to the next. */
  ticksApart: number;
  columns: ColumnFacts[];
}

function span({ ticks }: PlayerRows): number {
  return ticks.at(-1)! - ticks[0]! + 1;
}

/** Goes through a recording, one match at a time. */
export async function measure(matches: MatchEntry[]): Promise<Measures> {
  const names = new Set<string>();
  const columns: ColumnFacts[] = [];
  let [rows, tracks, labelled, playerTicks] = [0, 0, 0, 0];
  for (const entry of matches) {
    const { players, categories } = await entry.load();
    for (const player of players) {
      names.add(player.player);
      tracks++;
      rows += player.ticks.length;
      playerTicks += span(player);
      if (player.label !== undefined) labelled++;
      player.columns.forEach((cells, at) => (columns[at] ??= new ColumnFacts()).add(cells, categories[at]!));
    }
  }
  const ticksApart = rows > tracks ? (playerTicks - tracks) / (rows - tracks) : 1;
  return { rows, players: names.size, labelled, playerTicks, ticksApart, columns };
}

/** A 32-bit value without the digits that widening it adds. */
export function asWritten(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(7));
}
