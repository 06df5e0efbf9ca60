// What hands cannot keep up. No network predicts a one-shot input such as Fire, so these alone watch it.
import type { ColumnSpec } from '../../game/columns.js';
import { nearestOthers } from '../../twin/history/neighbours.js';
import { rowAt, type Track } from '../../twin/history/track.js';
import { type Block, changesAt, type EvidenceFilter, forEachStep, requireInput } from '../evidence-filter.js';
import { formatWholePercent, type Observe, type Signal, type SignalSource } from './signal.js';

/** In changes a second. It keeps a button that nobody used in training from counting against whoever does. */
const LEAST_RATE_SPREAD = 1.5;
/** A loop of fewer changes a block may be chance. */
const FEWEST_LOOPED_CHANGES = 4;
const AIM = { cosine: Math.cos((8 * Math.PI) / 180), leastTilt: 0.25, others: 3 };
/** A snap moves the stick this far in one row, where full tilt is 1. */
const SNAP_TILT = 0.5;
/** What one press weighs, where a block weighs 1. */
const PRESS_WEIGHT = 0.5;

const [LOOP, AIMING, SNAP, FIRST_RATE] = [0, 1, 2, 3];

function rateSignal({ name, kind }: ColumnSpec, rowsASecond: number): Signal {
  const verb = kind === 'digital' ? 'pressed or released' : 'swept the whole range of';
  return {
    name: `rate of ${name}`,
    family: 'rate',
    reach: Math.min(rowsASecond, 60),
    minSpread: LEAST_RATE_SPREAD,
    reasons: {
      high: (value, usual) =>
        `${verb} "${name}" ${value.toFixed(0)} times a second, where honest players average ${usual.toFixed(1)}`,
    },
  };
}

export class InputPatterns implements SignalSource {
  readonly signals: Signal[];
  private readonly inputs: ColumnSpec[];
  /** The first two analogue inputs, which are taken to point along the first two axes. */
  private readonly stick: ColumnSpec[];

  constructor(private readonly filter: EvidenceFilter) {
    const { columns, inputCount, layout, profile, axes } = filter.format;
    this.inputs = columns.slice(0, inputCount);
    const analogue = this.inputs.filter(({ kind }) => kind === 'analogue');
    this.stick = analogue.length >= 2 && axes.length >= 2 ? analogue.slice(0, 2) : [];
    const loop = (value: number): string =>
      `repeated earlier input exactly, ${formatWholePercent(value)} of the time`;
    const aim = (value: number, usual: number): string =>
      `pointed straight at another player on ${formatWholePercent(value)} of presses, where honest players do on ${formatWholePercent(usual)}`;
    const snap = (value: number, usual: number): string =>
      `snapped the stick at the very tick of ${formatWholePercent(value)} of presses, where honest players do at ${formatWholePercent(usual)}`;
    this.signals = [
      { name: 'loop', family: 'loop', reach: 1, minSpread: 0.03, reasons: { high: loop } },
      { name: 'aim', family: 'aim', reach: 1, minSpread: 0.04, reasons: { high: aim } },
      { name: 'snap', family: 'snap', reach: 1, minSpread: 0.04, reasons: { high: snap } },
      ...this.inputs.map((spec) => rateSignal(spec, layout.tickRate / profile.spacing)),
    ];
  }

  read(blocks: Block[], observe: Observe): void {
    const { format, blockTicks } = this.filter;
    const { width, layout } = format;
    blocks.forEach((block, at) => {
      const { track } = block;
      const { cells, ticks } = track;
      const changed: number[] = [];
      forEachStep(requireInput(block), (row) => {
        const span = ticks[row]! - ticks[row - 1]!;
        let [hasChanged, isPress] = [false, false];
        for (const { at: column, input } of this.inputs) {
          const move = cells[row * width + column]! - cells[(row - 1) * width + column]!;
          const share = Math.min(1, Math.abs(move) / (input!.max - input!.min));
          observe(at, FIRST_RATE + column, (share * layout.tickRate) / span, span / blockTicks);
          hasChanged ||= share > 0;
          isPress ||= input!.isDigital && move > 0;
        }
        if (hasChanged) changed.push(row);
        if (!isPress || this.stick.length === 0) return;
        const [before, now] = [this.stickAt(track, row - 1), this.stickAt(track, row)];
        observe(at, AIMING, this.aimAt(block, row, now), PRESS_WEIGHT);
        observe(
          at,
          SNAP,
          Number(Math.hypot(now[0] - before[0], now[1] - before[1]) > SNAP_TILT),
          PRESS_WEIGHT,
        );
      });
      if (changed.length >= FEWEST_LOOPED_CHANGES)
        observe(at, LOOP, Number(this.isLooped(track, changed)), 1);
    });
  }

  private stickAt({ cells }: Track, row: number): [number, number] {
    const { width } = this.filter.format;
    const [x = 0, y = 0] = this.stick.map(
      ({ at, input }) => (2 * (cells[row * width + at]! - input!.neutral)) / (input!.max - input!.min),
    );
    return [x, y];
  }

  /** 1 if the stick points at one of the nearest players, 0 if not, and NaN if it rests or nobody is there. */
  private aimAt({ track, match }: Block, row: number, [x, y]: [number, number]): number {
    const { format } = this.filter;
    const { width, axes } = format;
    const tilt = Math.hypot(x, y);
    const others = tilt > AIM.leastTilt ? nearestOthers(format, { track, match, row }, AIM.others) : [];
    const isOnTarget = others.some((other) => {
      const [dx, dy] = axes.map(
        (at) => other.track.cells[other.row * width + at]! - track.cells[row * width + at]!,
      );
      return dx! * x + dy! * y > AIM.cosine * tilt * Math.hypot(dx!, dy!);
    });
    return others.length > 0 ? Number(isOnTarget) : NaN;
  }

  /** Whether the same changes of input came at one distance before, within what a live match keeps. */
  private isLooped(track: Track, changed: number[]): boolean {
    const { ticks } = track;
    const { maxAhead } = this.filter.format.timing;
    const first = changed[0]!;
    for (let start = first - 1; start > 0 && ticks[first]! - ticks[start]! <= maxAhead; start--) {
      const period = ticks[first]! - ticks[start]!;
      let repeated = 0;
      const fits = changed.every((row) => {
        const before = rowAt(track, ticks[row]! - period, start);
        // What was lost says nothing either way.
        if (
          before < 1 ||
          ticks[before] !== ticks[row]! - period ||
          !this.filter.isUsableWithInput(track, before)
        )
          return true;
        if (!this.isSame(track, row, before)) return false;
        if (this.inputs.some(({ at }) => changesAt(this.filter.format, track, before, at))) repeated++;
        return true;
      });
      if (fits && repeated >= Math.max(FEWEST_LOOPED_CHANGES, 0.7 * changed.length)) return true;
    }
    return false;
  }

  private isSame({ cells }: Track, row: number, other: number): boolean {
    const { width } = this.filter.format;
    return this.inputs.every(({ at }) =>
      Object.is(cells[row * width + at]! + 0, cells[other * width + at]! + 0),
    );
  }
}
