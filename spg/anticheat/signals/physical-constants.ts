// A game's physics has constants: a character's gravity, their running speed, the speed of a jump in its fifth tick.
// Honest players meet them exactly however they play, so a change of a few percent stands out.
import { clamp } from '../../game/layout.js';
import { mean } from '../../statistics.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { Track } from '../../twin/history/track.js';
import { capitalised, listed } from '../../wording.js';
import { type Block, type EvidenceFilter, forEachStep } from '../evidence-filter.js';
import { Kinematics, type Quantity } from './kinematics.js';
import { type KeyColumns, TableKeys } from './movement-tables.js';
import type { Observe, Signal, SignalSource, SignalTrace } from './signal.js';

/** The constants of one quantity. These keys are stored in detector.json. */
export interface ConstantTable extends Quantity {
  /** Whether it is an acceleration that nearly always points the same way along its axis. */
  isGravity: boolean;
  /** The quantity's size in honest play, by the keys that `TableKeys` makes. */
  constants: [key: number, size: number][];
}

/** A value within this ratio of a constant meets it. */
export const CONSTANT_TOLERANCE = 1.02;
/**
 * A value whose ratio to the constant is outside this range is no evidence, since something else has moved the player,
 * such as a hit. A cheat that is so strong is left to the `speed` signal, which does not see weak gravity.
 */
const RATIO_RANGE = { min: 0.75, minGravity: 0.2, max: 1.33 };
/** A departure counts as at most this many percent, so that one odd row is no worse than a small excess. */
const MAX_PERCENT = 5;
/** A quantity is no evidence unless it moves the player by this many times what rounding may explain. */
const MIN_ROUNDINGS = 2;
/** A block weighs 1 once this share of its rows have a constant. */
const FULL_BLOCK_SHARE = 0.25;

/** Reads the quantities at a row, with the keys under which their constants are stored. */
export class ConstantReader {
  private readonly kinematics: Kinematics;
  private readonly keys: TableKeys;
  private ticksInState = 0;
  private anyAge = NaN;
  /** The key of the current row's context, state and age. It is NaN if the state began too long ago. */
  agedKey = NaN;

  constructor(
    private readonly filter: EvidenceFilter,
    columns: KeyColumns,
  ) {
    this.kinematics = new Kinematics(filter.format);
    this.keys = new TableKeys(filter.format, columns);
  }

  moveTo(track: Track, row: number, run: number): void {
    const { keys } = this;
    const context = keys.contextOffset(track, row);
    this.kinematics.moveTo(track, row, run);
    this.ticksInState = keys.ticksInState(track, row, run);
    this.anyAge = context + keys.anyAgeKey(track, row);
    this.agedKey = context + keys.keyAtAge(track, row, this.ticksInState);
  }

  /** The key of the context and state at any age. It is NaN while the quantity spans a change of state. */
  anyAgeKey(quantity: Quantity): number {
    const ticks = this.kinematics.stepsOf(quantity) * this.filter.format.profile.spacing;
    return this.ticksInState < ticks ? NaN : this.anyAge;
  }

  /** The quantity at the current row, or NaN if it is unknown or too small to tell from rounding. */
  valueOf(quantity: Quantity): number {
    const { kinematics } = this;
    const value = kinematics.valueOf(quantity);
    return kinematics.distanceOf(quantity, Math.abs(value)) > this.filter.rounding ? value : NaN;
  }

  /** Whether a constant of this size is far enough above rounding to be measured. */
  isMeasurable(quantity: Quantity, size: number): boolean {
    return this.kinematics.distanceOf(quantity, size) > MIN_ROUNDINGS * this.filter.rounding;
  }
}

function constantSignal({ columns, axes: positions }: RowFormat, table: ConstantTable): Signal {
  const along = `along ${listed(table.axes.map((axis) => columns[positions[axis]!]!.name))}`;
  const reason =
    (what: string) =>
    (value: number, honestMean: number): string =>
      `${what} than honest players do in the same state, by at least ${Math.abs(value - honestMean).toFixed(1)}% ${along}`;
  // A player can choose to move gently, but not to fall gently.
  const reasons = table.isGravity
    ? { high: reason('fell with more gravity'), low: reason('fell with less gravity') }
    : { high: reason(table.kind === 'speed' ? 'moved faster' : 'sped up and slowed down harder') };
  return {
    name: `${table.isGravity ? 'gravity' : table.kind} ${along}`,
    family: 'constant',
    asks: 'game',
    label: `Percent above the honest value, up to ${MAX_PERCENT}`,
    reach: MAX_PERCENT,
    minSpread: 0.4,
    reasons,
  };
}

/** Compares speeds and accelerations with the constants of honest play. Each quantity that has some is a signal. */
export class PhysicalConstants implements SignalSource {
  readonly signals: Signal[];
  private readonly reader: ConstantReader;
  private readonly sizes: Map<number, number>[];

  constructor(
    private readonly filter: EvidenceFilter,
    columns: KeyColumns,
    private readonly tables: ConstantTable[],
  ) {
    this.reader = new ConstantReader(filter, columns);
    this.sizes = tables.map(({ constants }) => new Map(constants));
    this.signals = tables.map((table) => constantSignal(filter.format, table));
  }

  measure(block: Block, observe: Observe): void {
    const { tables, reader } = this;
    const percents = tables.map((): number[] => []);
    forEachStep(block, (row, run) => {
      reader.moveTo(block.track, row, run);
      tables.forEach((table, signal) => {
        const ratio = Math.abs(reader.valueOf(table)) / this.constantOf(signal);
        const minRatio = table.isGravity ? RATIO_RANGE.minGravity : RATIO_RANGE.min;
        if (ratio >= minRatio && ratio <= RATIO_RANGE.max)
          percents[signal]!.push(clamp(100 * (ratio - 1), -MAX_PERCENT, MAX_PERCENT));
      });
    });
    const fullRows = FULL_BLOCK_SHARE * this.filter.blockRows;
    percents.forEach((values, signal) =>
      observe(signal, mean(values), Math.min(1, values.length / fullRows)),
    );
  }

  trace(block: Block, signal: number): SignalTrace {
    const { reader } = this;
    const table = this.tables[signal]!;
    const isSpeed = table.kind === 'speed';
    const perSecond = this.filter.format.layout.tickRate ** (isSpeed ? 1 : 2);
    const values = Array.from(block.runs, () => NaN);
    const constants = [...values];
    forEachStep(block, (row, run) => {
      reader.moveTo(block.track, row, run);
      values[row - block.from] = perSecond * Math.abs(reader.valueOf(table));
      constants[row - block.from] = perSecond * this.constantOf(signal);
    });
    return {
      label: `${capitalised(this.signals[signal]!.name)}, in units a second${isSpeed ? '' : ' squared'}`,
      values,
      low: constants.map((size) => size / CONSTANT_TOLERANCE),
      high: constants.map((size) => size * CONSTANT_TOLERANCE),
    };
  }

  /** The constant of a signal's quantity at the reader's row, or NaN if honest play has none there. */
  private constantOf(signal: number): number {
    const { reader } = this;
    const sizes = this.sizes[signal]!;
    return sizes.get(reader.agedKey) ?? sizes.get(reader.anyAgeKey(this.tables[signal]!)) ?? NaN;
  }
}
