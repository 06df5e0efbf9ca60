import type { ColumnSpec } from '../../game/columns.js';
import { nearestOthers } from '../../twin/history/neighbours.js';
import { rowAt, type Track } from '../../twin/history/track.js';
import { type Block, changesAt, type EvidenceFilter, forEachStep, requireInput } from '../evidence-filter.js';
import { formatWholePercent, type Observe, type Signal, type SignalSource } from './signal.js';

/** In changes a second. With this floor, a button that nobody used in training does not count against whoever uses it. */
const MIN_RATE_SPREAD = 1.5;
/** A block with fewer changes of input may repeat earlier input by chance. */
const MIN_LOOPED_CHANGES = 4;
/** In a loop, at least this share of a block's changes also happened one period earlier. */
const MIN_LOOPED_SHARE = 0.7;
/** The stick is on target if it is tilted, and points within 8 degrees of one of the nearest players. */
const AIM = { minCosine: Math.cos((8 * Math.PI) / 180), minTilt: 0.25, targets: 3 };
/** A snap moves the stick this far in one row, where full tilt is 1. */
const SNAP_TILT = 0.5;
/** The weight of one press, where a whole block weighs 1. */
const PRESS_WEIGHT = 0.5;

// Indexes into `signals`. Each input has a rate signal, from FIRST_RATE on.
const LOOP = 0;
const AIMING = 1;
const SNAP = 2;
const FIRST_RATE = 3;

function loopSignal(hasAnalogueInput: boolean): Signal {
  return {
    name: 'loop',
    family: 'loop',
    asks: 'person',
    label: 'Share of time in a loop',
    reach: 1,
    // A few buttons repeat by chance far more often than a stick does, above all when they are pressed to a beat.
    minSpread: hasAnalogueInput ? 0.03 : 0.08,
    reasons: { high: (value) => `repeated earlier input exactly, ${formatWholePercent(value)} of the time` },
  };
}

const PRESS_SIGNALS: Signal[] = [
  {
    name: 'aim',
    family: 'aim',
    asks: 'person',
    label: 'Share of presses on target',
    reach: 1,
    minSpread: 0.04,
    reasons: {
      high: (value, honestMean) =>
        `pointed straight at another player on ${formatWholePercent(value)} of presses, where honest players do on ${formatWholePercent(honestMean)}`,
    },
  },
  {
    name: 'snap',
    family: 'snap',
    asks: 'person',
    label: 'Share of presses with a snap',
    reach: 1,
    minSpread: 0.04,
    reasons: {
      high: (value, honestMean) =>
        `snapped the stick at the very tick of ${formatWholePercent(value)} of presses, where honest players do at ${formatWholePercent(honestMean)}`,
    },
  },
];

function rateSignal({ name, kind }: ColumnSpec, rowsPerSecond: number): Signal {
  const verb = kind === 'digital' ? 'pressed or released' : 'swept the whole range of';
  return {
    name: `rate of ${name}`,
    family: 'rate',
    asks: 'person',
    label: 'Changes a second',
    reach: Math.min(rowsPerSecond, 60),
    minSpread: MIN_RATE_SPREAD,
    reasons: {
      high: (value, honestMean) =>
        `${verb} "${name}" ${value.toFixed(0)} times a second, where honest players average ${honestMean.toFixed(1)}`,
    },
  };
}

/**
 * Looks for input that a person could not keep up: macros, aimbots and turbo buttons. No network predicts a one-shot
 * input such as Fire, so these are the only signals that cover it.
 */
export class InputPatterns implements SignalSource {
  readonly signals: Signal[];
  private readonly inputs: ColumnSpec[];
  /** The first two analogue inputs, which are assumed to point along the first two position axes. */
  private readonly stick: ColumnSpec[];

  constructor(private readonly filter: EvidenceFilter) {
    const { columns, inputCount, layout, profile, axes } = filter.format;
    this.inputs = columns.slice(0, inputCount);
    const analogue = this.inputs.filter(({ kind }) => kind === 'analogue');
    this.stick = analogue.length >= 2 && axes.length >= 2 ? analogue.slice(0, 2) : [];
    const rowsPerSecond = layout.tickRate / profile.spacing;
    this.signals = [
      loopSignal(analogue.length > 0),
      ...PRESS_SIGNALS,
      ...this.inputs.map((spec) => rateSignal(spec, rowsPerSecond)),
    ];
  }

  measure(block: Block, observe: Observe): void {
    const { format, blockTicks } = this.filter;
    const { width, layout } = format;
    const { track } = block;
    const { cells, ticks } = track;
    const changedRows: number[] = [];
    forEachStep(requireInput(block), (row) => {
      const stepTicks = ticks[row]! - ticks[row - 1]!;
      let hasChanged = false;
      let isPress = false;
      for (const { at: column, input } of this.inputs) {
        const delta = cells[row * width + column]! - cells[(row - 1) * width + column]!;
        const shareOfRange = Math.min(1, Math.abs(delta) / (input!.max - input!.min));
        observe(FIRST_RATE + column, (shareOfRange * layout.tickRate) / stepTicks, stepTicks / blockTicks);
        hasChanged ||= shareOfRange > 0;
        isPress ||= input!.isDigital && delta > 0;
      }
      if (hasChanged) changedRows.push(row);
      if (isPress && this.stick.length > 0) this.measurePress(block, row, observe);
    });
    if (changedRows.length >= MIN_LOOPED_CHANGES) observe(LOOP, Number(this.isLoop(track, changedRows)), 1);
  }

  private measurePress(block: Block, row: number, observe: Observe): void {
    const [lastX, lastY] = this.stickAt(block.track, row - 1);
    const [x, y] = this.stickAt(block.track, row);
    observe(AIMING, this.onTarget(block, row, x, y), PRESS_WEIGHT);
    observe(SNAP, Number(Math.hypot(x - lastX, y - lastY) > SNAP_TILT), PRESS_WEIGHT);
  }

  /** The stick's tilt on each axis, from -1 to 1. */
  private stickAt({ cells }: Track, row: number): [number, number] {
    const { width } = this.filter.format;
    const [x = 0, y = 0] = this.stick.map(
      ({ at, input }) => (2 * (cells[row * width + at]! - input!.neutral)) / (input!.max - input!.min),
    );
    return [x, y];
  }

  /** Returns 1 if the stick points at one of the nearest players, 0 if not, and NaN if it rests or nobody is there. */
  private onTarget({ track, match }: Block, row: number, x: number, y: number): number {
    const { format } = this.filter;
    const { width, axes } = format;
    const tilt = Math.hypot(x, y);
    const others = tilt > AIM.minTilt ? nearestOthers(format, { track, match, row }, AIM.targets) : [];
    const isOnTarget = others.some((other) => {
      const [dx, dy] = axes.map(
        (at) => other.track.cells[other.row * width + at]! - track.cells[row * width + at]!,
      );
      return dx! * x + dy! * y > AIM.minCosine * tilt * Math.hypot(dx!, dy!);
    });
    return others.length > 0 ? Number(isOnTarget) : NaN;
  }

  /** Tries every period that fits in the history of a live match, so that a recording gives the same answer. */
  private isLoop(track: Track, changedRows: number[]): boolean {
    const { ticks } = track;
    const { maxAhead } = this.filter.format.timing;
    const first = changedRows[0]!;
    for (let start = first - 1; start > 0 && ticks[first]! - ticks[start]! <= maxAhead; start--)
      if (this.repeatsFrom(track, changedRows, start)) return true;
    return false;
  }

  /** Whether the input at `changedRows` is an exact repeat of earlier input that begins at the row `start`. */
  private repeatsFrom(track: Track, changedRows: number[], start: number): boolean {
    const { filter } = this;
    const { ticks } = track;
    const period = ticks[changedRows[0]!]! - ticks[start]!;
    let repeatedChanges = 0;
    for (const row of changedRows) {
      const earlierTick = ticks[row]! - period;
      const earlier = rowAt(track, earlierTick, start);
      // A row that was lost is no evidence for a loop or against one.
      if (earlier < 1 || ticks[earlier] !== earlierTick || !filter.isUsableWithInput(track, earlier))
        continue;
      if (!this.hasSameInput(track, row, earlier)) return false;
      if (this.inputs.some(({ at }) => changesAt(filter.format, track, earlier, at))) repeatedChanges++;
    }
    return repeatedChanges >= Math.max(MIN_LOOPED_CHANGES, MIN_LOOPED_SHARE * changedRows.length);
  }

  private hasSameInput({ cells }: Track, row: number, other: number): boolean {
    const { width } = this.filter.format;
    // Object.is makes two empty cells equal, and adding 0 turns -0 into 0.
    for (const { at } of this.inputs)
      if (!Object.is(cells[row * width + at]! + 0, cells[other * width + at]! + 0)) return false;
    return true;
  }
}
