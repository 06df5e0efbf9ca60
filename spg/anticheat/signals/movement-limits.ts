import { sum } from '../../statistics.js';
import type { Track } from '../../twin/history/track.js';
import { counted } from '../../wording.js';
import { type Block, changesAt, type EvidenceFilter, forEachStep, speedAt } from '../evidence-filter.js';
import { byKey, type KeyedRange, type MovementTables, TableKeys } from './movement-tables.js';
import {
  formatWholePercent,
  type Observe,
  type Signal,
  type SignalSource,
  type SignalTrace,
} from './signal.js';
import { SpeedLimits } from './speed-limits.js';

/** A jump is this many times as fast as the fastest honest step, and as the player's own steps on either side. */
const JUMP_FACTOR = { overHonest: 1.5, overOwn: 2.5 };
/** The weight of one state's duration, where a whole block weighs 1. */
const DURATION_WEIGHT = 0.5;

// Indexes into `signals`.
const SPEED = 0;
const TIMING = 1;
const JUMP = 2;

/** The speed and timing signals subtract the too-slow cases from the too-fast ones, so they are a lower bound. */
function atLeast(netShare: number, things: string): string {
  return netShare >= 0.01 ? `, on at least ${formatWholePercent(netShare)} of ${things}` : '';
}

function movementSignals(stateName: string | undefined, blocksPerMinute: number): Signal[] {
  const inState = stateName ? ` in the same "${stateName}"` : '';
  const tooFast = (value: number): string =>
    `moved faster than honest players do${inState}${atLeast(value, 'moves')}`;
  const tooSoon = (value: number): string =>
    `got through "${stateName}" states of a fixed length too soon${atLeast(value, 'them')}`;
  const tooFar = (value: number): string => {
    const jumpsPerMinute = Math.max(1, Math.round(value * blocksPerMinute));
    return `jumped further in one step than honest players do, about ${counted(jumpsPerMinute, 'time')} a minute`;
  };
  return [
    {
      name: 'speed',
      family: 'speed',
      asks: 'game',
      label: 'Net share of moves too fast',
      reach: 1,
      minSpread: 0.02,
      reasons: { high: tooFast },
    },
    {
      name: 'timing',
      family: 'timing',
      asks: 'game',
      label: 'Net share of states too short',
      reach: 1,
      minSpread: 0.05,
      reasons: { high: tooSoon },
    },
    {
      name: 'jump',
      family: 'jump',
      asks: 'game',
      label: 'Jumps a second',
      reach: 1,
      minSpread: 0.002,
      isCount: true,
      reasons: { high: tooFar },
    },
  ];
}

/**
 * Compares movement with tables of what honest players did in the same state. The twin's networks see a player's
 * last moves, so they adapt to one who is always too fast. The tables do not adapt.
 */
export class MovementLimits implements SignalSource {
  readonly signals: Signal[];
  private readonly keys: TableKeys;
  private readonly speeds: SpeedLimits;
  private readonly durations: Map<number, KeyedRange>;

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly tables: MovementTables,
  ) {
    const { format, blockTicks } = filter;
    this.keys = new TableKeys(format, tables);
    this.speeds = new SpeedLimits(filter, tables);
    this.durations = byKey(tables.durations);
    const stateName = format.columns[tables.state ?? -1]?.name;
    this.signals = movementSignals(stateName, (60 * format.layout.tickRate) / blockTicks);
  }

  measure(block: Block, observe: Observe): void {
    const { speeds, filter } = this;
    const { track } = block;
    const rowWeight = 1 / filter.blockRows;
    let steps = 0;
    let hasJumped = false;
    const visit = (row: number, run: number): void => {
      if (run > 1) this.measureDuration(track, row, run, observe);
      if (run > 1 && speedAt(filter.format, track, row) >= 0) {
        steps++;
        // A jump is known by the steps on both sides of it, so it is found one row late and needs four usable rows.
        hasJumped ||= run > 3 && this.isJump(track, row - 1);
        observe(SPEED, speeds.sideOfStep(track, row, run), rowWeight);
      } else {
        const move = speeds.moveAcrossGap(track, row);
        if (move) observe(SPEED, move.side, move.ticks / filter.blockTicks);
      }
    };
    forEachStep(block, visit, 1);
    // Several jumps in one block count as one, so that one odd event never raises a flag.
    const weight = steps * rowWeight;
    if (steps > 0) observe(JUMP, Number(hasJumped) / weight, weight);
  }

  /** Each step's speed, beside the range that `speed` compares it with, or the limit that `jump` does. */
  trace(block: Block, signal: number): SignalTrace | undefined {
    if (signal === TIMING) return undefined;
    const { format } = this.filter;
    const { track, from } = block;
    const { tickRate } = format.layout;
    const unknown = (): number[] => Array.from(block.runs, () => NaN);
    const trace = { label: 'Speed, in units a second', values: unknown(), low: unknown(), high: unknown() };
    forEachStep(block, (row, run) => {
      const fastest = this.tables.fastest[this.keys.state(track, row)] ?? NaN;
      const range = signal === SPEED ? this.speeds.rangeOfStep(track, row, run) : [NaN, 0, fastest];
      const [, low = NaN, high = NaN] = range ?? [];
      trace.values[row - from] = tickRate * speedAt(format, track, row);
      trace.low[row - from] = tickRate * low;
      trace.high[row - from] = tickRate * high;
    });
    return trace;
  }

  /** If a state of a fixed length ends at this row, observes 1 if it was too short, -1 if too long, and otherwise 0. */
  private measureDuration(track: Track, row: number, run: number, observe: Observe): void {
    const duration = this.keys.duration(track, row, run);
    const range = duration > 0 ? this.durations.get(this.keys.state(track, row - 1)) : undefined;
    if (!range) return;
    const [, shortest, longest] = range;
    observe(TIMING, Number(duration < shortest) - Number(duration > longest), DURATION_WEIGHT);
  }

  /** A jump is one step that is far longer than any honest step into that state, and is neither a dash nor a respawn. */
  private isJump(track: Track, row: number): boolean {
    const { format } = this.filter;
    const { fastest, respawnMarks } = this.tables;
    const speed = speedAt(format, track, row);
    const fastestHonest = fastest[this.keys.state(track, row)] ?? Infinity;
    return (
      speed > JUMP_FACTOR.overHonest * fastestHonest &&
      speed > JUMP_FACTOR.overOwn * speedAt(format, track, row - 1) &&
      !this.isDash(track, row, speed) &&
      !respawnMarks.some((column) => changesAt(format, track, row, column))
    );
  }

  /** Whether the next step keeps much of this step's speed, in the same direction. */
  private isDash({ cells, ticks }: Track, row: number, speed: number): boolean {
    const { axes, width } = this.filter.format;
    const velocity = (at: number, column: number): number =>
      (cells[at * width + column]! - cells[(at - 1) * width + column]!) / (ticks[at]! - ticks[at - 1]!);
    const dotProduct = sum(axes.map((column) => velocity(row, column) * velocity(row + 1, column)));
    return dotProduct / speed > speed / JUMP_FACTOR.overOwn;
  }
}
