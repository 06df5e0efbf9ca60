// Play against what honest players did in the same state. A network adapts to a player who is always too fast, since
// it sees their last moves, and these tables do not.
import { counted } from '../../evaluation/wording.js';
import { clamp } from '../../game/layout.js';
import { extent } from '../../statistics.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { type Track, wasEmpty } from '../../twin/history/track.js';
import { type Block, changesAt, type Footing, forEachStep, LONGEST_RUN, speedAt } from '../footing.js';
import { inPercent, type Note, type Sign, type SignReader } from './sign.js';

/** A key, and the least and the most that is usual under it. */
export type Range = [key: number, low: number, high: number];

/** Columns are given by their place in a row. */
export interface BoundTables {
  /** The category that says what a player is doing, and the context that says who they are, such as a character. */
  state: number | null;
  context: number | null;
  /** A slower player is standing. */
  leastSpeed: number;
  /** By the keys of `Keys`. */
  speeds: Range[];
  /** In ticks, for each state that nearly always lasts as long. */
  durations: Range[];
  /** For each state, the fastest step that honest players took into it. One that few players were in has none. */
  fastest: (number | null)[];
  /** The columns that change when an honest player teleports, as at a respawn. */
  respawnMarks: number[];
  /** Where honest players also teleport with no such mark, the speed from which a jump may be one of those. */
  respawnSpeed: number | null;
}

const EXACT_AGES = 16;
const ANY_AGE = 31;
/** It has room for the most categories that a column may have. */
export const KEYS_A_CONTEXT = 2 ** 20;
const SPEED_TOLERANCE = 1.03;
/** How many times as fast a jump is as the fastest honest step, and as the player's own steps beside it. */
const LEAP = { overHonest: 1.5, overOwn: 2.5 };
/** What a jump counts for if it may have been a respawn. Only a habit of those raises a flag. */
const POSSIBLE_RESPAWN = 1 / 3;
/** What the end of one state weighs, where a block weighs 1. */
const ENDING_WEIGHT = 0.5;

/** How rows are looked up. A key is NaN where a category is empty or was never seen. */
export class Keys {
  constructor(
    private readonly format: RowFormat,
    private readonly columns: Pick<BoundTables, 'state' | 'context'>,
  ) {}

  state(track: Track, row: number): number {
    return this.code(track, row, this.columns.state);
  }

  /** Of a move from this row, without regard to how long its state has lasted. */
  speedKey(track: Track, row: number): number {
    return this.state(track, row) * (ANY_AGE + 1) + ANY_AGE;
  }

  /** The same with that regard. NaN unless the state began within the `run` of real rows that ends here. */
  agedKey(track: Track, row: number, run: number): number {
    const steps = Math.round(this.age(track, row, run) / this.format.outline.spacing);
    const age = steps < EXACT_AGES ? steps : EXACT_AGES + Math.floor((steps - EXACT_AGES) / 4);
    return this.speedKey(track, row) - ANY_AGE + Math.min(age, ANY_AGE - 1);
  }

  /** What is added to one of those keys for the player's own context. The key alone stands for any context. */
  contextPart(track: Track, row: number): number {
    return (1 + this.code(track, row, this.columns.context)) * KEYS_A_CONTEXT;
  }

  /** How long the state lasted that ends at this row, or NaN. */
  duration(track: Track, row: number, run: number): number {
    const { state } = this.columns;
    if (state === null || !changesAt(this.format, track, row, state)) return NaN;
    return this.age(track, row - 1, run - 1) + track.ticks[row]! - track.ticks[row - 1]!;
  }

  private age(track: Track, row: number, run: number): number {
    const { state } = this.columns;
    for (let from = row; state !== null && from > row - Math.min(run, LONGEST_RUN - 1) + 1; from--)
      if (changesAt(this.format, track, from, state)) return track.ticks[row]! - track.ticks[from]!;
    return NaN;
  }

  private code(track: Track, row: number, column: number | null): number {
    const { format } = this;
    if (column === null) return 0;
    const code = track.cells[row * format.width + column]!;
    const isKnown = code < format.outline.vocabularies[column]!.length;
    return isKnown && !(column === this.columns.state && wasEmpty(format, track, row, column)) ? code : NaN;
  }
}

export function byKey(ranges: Range[]): Map<number, Range> {
  return new Map(ranges.map((range) => [range[0], range]));
}

/** These signs are the share on one side of the usual less the share on the other, so the first is at least that. */
function atLeast(share: number, things: string): string {
  return share >= 0.01 ? `, on at least ${inPercent(share)} of ${things}` : '';
}

const [SPEED, TIMING, JUMP] = [0, 1, 2];

export class Bounds implements SignReader {
  readonly signs: Sign[];
  private readonly keys: Keys;
  private readonly speeds: Map<number, Range>;
  private readonly durations: Map<number, Range>;
  private readonly topSpeed: number;

  constructor(
    private readonly footing: Footing,
    private readonly tables: BoundTables,
  ) {
    const { format, blockTicks } = footing;
    this.keys = new Keys(format, tables);
    this.speeds = byKey(tables.speeds);
    this.durations = byKey(tables.durations);
    this.topSpeed = extent(tables.speeds.map(([, , high]) => high)).max || Infinity;
    const state = format.columns[tables.state ?? -1]?.name;
    const aMinute = (60 * format.layout.tickRate) / blockTicks;
    const high = {
      speed: (value: number) =>
        `moved faster than honest players do${state ? ` in the same "${state}"` : ''}${atLeast(value, 'moves')}`,
      timing: (value: number) =>
        `got through "${state}" states of a fixed length too soon${atLeast(value, 'them')}`,
      jump: (value: number) =>
        `jumped further in one step than honest players do, at least ${counted(Math.max(1, Math.floor(value * aMinute)), 'time')} a minute`,
    };
    this.signs = [
      { name: 'speed', family: 'speed', reach: 1, leastSpread: 0.02, reasons: { high: high.speed } },
      { name: 'timing', family: 'timing', reach: 1, leastSpread: 0.05, reasons: { high: high.timing } },
      { name: 'jump', family: 'jump', reach: 1, leastSpread: 0.002, reasons: { high: high.jump } },
    ];
  }

  read(blocks: Block[], note: Note): void {
    const { keys, tables, footing } = this;
    const weight = 1 / footing.blockRows;
    blocks.forEach((block, at) => {
      const { track } = block;
      let [steps, jump] = [0, 0];
      forEachStep(block, (row, run) => {
        const duration = keys.duration(track, row, run);
        const usual = duration > 0 ? this.durations.get(keys.state(track, row - 1)) : undefined;
        if (usual) note(at, TIMING, Number(duration < usual[1]) - Number(duration > usual[2]), ENDING_WEIGHT);
        const speed = speedAt(footing.format, track, row);
        if (Number.isNaN(speed)) return;
        steps++;
        if (run > 3 && this.isJump(track, row - 1)) {
          const mayBeRespawn = speedAt(footing.format, track, row - 1) >= (tables.respawnSpeed ?? Infinity);
          jump = Math.max(jump, mayBeRespawn ? POSSIBLE_RESPAWN : 1);
        }
        if (speed > tables.leastSpeed) note(at, SPEED, this.sideOf(track, row, run), weight);
      });
      // Several in one block count as one, so that one odd event is never a flag.
      if (steps > 0) note(at, JUMP, jump / (steps * weight), steps * weight);
    });
  }

  /**
   * 1 for a move that is faster than is usual, -1 for one that is slower, and NaN if nothing is usual. Rounding that
   * lengthens one move shortens the next, so a difference that it could explain counts only where it goes on.
   */
  private sideOf(track: Track, row: number, run: number): number {
    const excess = this.excessAt(track, row, run);
    if (!(excess !== 0 && Math.abs(excess) <= this.footing.rounding)) return Math.sign(excess);
    return run > 2 && excess * this.excessAt(track, row - 1, run - 1) > 0 ? Math.sign(excess) : 0;
  }

  /** How much longer a move is than the longest that is usual, or if negative, how much shorter than the shortest. */
  private excessAt(track: Track, row: number, run: number): number {
    const { keys, speeds, footing } = this;
    const [own, aged] = [keys.contextPart(track, row - 1), keys.agedKey(track, row - 1, run - 1)];
    const range =
      speeds.get(own + aged) ?? speeds.get(own + keys.speedKey(track, row - 1)) ?? speeds.get(aged);
    const speed = speedAt(footing.format, track, row);
    // In a state that is not known, a move counts only if it would be too fast in any.
    const [, low, high] = range ?? [NaN, 0, this.topSpeed];
    const usual = clamp(speed, low / SPEED_TOLERANCE, high * SPEED_TOLERANCE);
    if (!range && usual === speed) return NaN;
    return (speed - usual) * (track.ticks[row]! - track.ticks[row - 1]!);
  }

  /** One step that is far longer than any honest one into that state, and is no part of a dash. */
  private isJump(track: Track, row: number): boolean {
    const { format } = this.footing;
    const { fastest, respawnMarks } = this.tables;
    const speed = speedAt(format, track, row);
    if (!(speed > LEAP.overHonest * (fastest[this.keys.state(track, row)] ?? Infinity))) return false;
    if (!(speed > LEAP.overOwn * speedAt(format, track, row - 1)) || this.goesOn(track, row, speed))
      return false;
    return !respawnMarks.some((column) => changesAt(format, track, row, column));
  }

  /** Whether the next step keeps up much of this one's speed, in its direction. */
  private goesOn({ cells, ticks }: Track, row: number, speed: number): boolean {
    const { axes, width } = this.footing.format;
    const velocity = (at: number, column: number): number =>
      (cells[at * width + column]! - cells[(at - 1) * width + column]!) / (ticks[at]! - ticks[at - 1]!);
    const along =
      axes.reduce((sum, column) => sum + velocity(row, column) * velocity(row + 1, column), 0) / speed;
    return along > speed / LEAP.overOwn;
  }
}
