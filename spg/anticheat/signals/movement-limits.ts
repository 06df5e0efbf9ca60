// Play against what honest players did in the same state. A network adapts to a player who is always too fast, since
// it sees their last moves, and these tables do not.
import type { Track } from '../../twin/history/track.js';
import { counted } from '../../wording.js';
import { type Block, changesAt, type EvidenceFilter, forEachStep, speedAt } from '../evidence-filter.js';
import { byKey, type KeyedRange, type MovementTables, TableKeys } from './movement-tables.js';
import { formatWholePercent, type Observe, type Signal, type SignalSource } from './signal.js';
import { SpeedLimits } from './speed-limits.js';

/** How many times as fast a jump is as the fastest honest step, and as the player's own steps beside it. */
const LEAP = { overHonest: 1.5, overOwn: 2.5 };
/** What the end of one state weighs, where a block weighs 1. */
const ENDING_WEIGHT = 0.5;

/** These signs are the share on one side of the usual less the share on the other, so the first is at least that. */
function atLeast(share: number, things: string): string {
  return share >= 0.01 ? `, on at least ${formatWholePercent(share)} of ${things}` : '';
}

const [SPEED, TIMING, JUMP] = [0, 1, 2];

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
    const state = format.columns[tables.state ?? -1]?.name;
    const aMinute = (60 * format.layout.tickRate) / blockTicks;
    const high = {
      speed: (value: number) =>
        `moved faster than honest players do${state ? ` in the same "${state}"` : ''}${atLeast(value, 'moves')}`,
      timing: (value: number) =>
        `got through "${state}" states of a fixed length too soon${atLeast(value, 'them')}`,
      jump: (value: number) =>
        `jumped further in one step than honest players do, about ${counted(Math.max(1, Math.round(value * aMinute)), 'time')} a minute`,
    };
    this.signals = [
      { name: 'speed', family: 'speed', reach: 1, minSpread: 0.02, reasons: { high: high.speed } },
      { name: 'timing', family: 'timing', reach: 1, minSpread: 0.05, reasons: { high: high.timing } },
      {
        name: 'jump',
        family: 'jump',
        reach: 1,
        minSpread: 0.002,
        isCount: true,
        reasons: { high: high.jump },
      },
    ];
  }

  read(blocks: Block[], observe: Observe): void {
    const { keys, speeds, filter } = this;
    const weight = 1 / filter.blockRows;
    blocks.forEach((block, at) => {
      const { track } = block;
      let [steps, hasJumped] = [0, false];
      const readRow = (row: number, run: number): void => {
        const duration = run > 1 ? keys.duration(track, row, run) : NaN;
        const usual = duration > 0 ? this.durations.get(keys.state(track, row - 1)) : undefined;
        if (usual)
          observe(at, TIMING, Number(duration < usual[1]) - Number(duration > usual[2]), ENDING_WEIGHT);
        if (run > 1 && speedAt(filter.format, track, row) >= 0) {
          steps++;
          hasJumped ||= run > 3 && this.isJump(track, row - 1);
          observe(at, SPEED, speeds.sideOfStep(track, row, run), weight);
        } else {
          const move = speeds.longMoveInto(track, row);
          if (move) observe(at, SPEED, move.side, move.ticks / filter.blockTicks);
        }
      };
      forEachStep(block, readRow, 1);
      // Several in one block count as one, so that one odd event is never a flag.
      if (steps > 0) observe(at, JUMP, Number(hasJumped) / (steps * weight), steps * weight);
    });
  }

  /** One step that is far longer than any honest one into that state, and is no part of a dash. */
  private isJump(track: Track, row: number): boolean {
    const { format } = this.filter;
    const { fastest, respawnMarks } = this.tables;
    const speed = speedAt(format, track, row);
    if (!(speed > LEAP.overHonest * (fastest[this.keys.state(track, row)] ?? Infinity))) return false;
    if (!(speed > LEAP.overOwn * speedAt(format, track, row - 1)) || this.goesOn(track, row, speed))
      return false;
    return !respawnMarks.some((column) => changesAt(format, track, row, column));
  }

  /** Whether the next step keeps up much of this one's speed, in its direction. */
  private goesOn({ cells, ticks }: Track, row: number, speed: number): boolean {
    const { axes, width } = this.filter.format;
    const velocity = (at: number, column: number): number =>
      (cells[at * width + column]! - cells[(at - 1) * width + column]!) / (ticks[at]! - ticks[at - 1]!);
    const along =
      axes.reduce((sum, column) => sum + velocity(row, column) * velocity(row + 1, column), 0) / speed;
    return along > speed / LEAP.overOwn;
  }
}
