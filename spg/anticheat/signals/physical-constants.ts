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
  /** The sign of gravity, if this is an acceleration that nearly always points one way along its axis. Otherwise 0. */
  gravity: number;
  /** The constants, by the keys that `TableKeys` makes. */
  constants: [key: number, ...Constant][];
}

/** A quantity's size in honest play. If it is a ceiling, such as a top speed, players often stay below it by choice. */
export type Constant = [size: number, isCeiling: boolean];

/** A value within this ratio of a constant meets it. */
export const CONSTANT_TOLERANCE = 1.02;
/**
 * A value whose ratio to the constant is outside this range is no evidence, since something else has moved the player,
 * such as a hit. A cheat that is so strong is left to the `speed` signal.
 */
export const RATIO_RANGE = { min: 0.75, max: 1.33 };
/** Weaker gravity counts down to this ratio, if it holds steady within this share, as it does in flight and not on hills. */
const WEAK_GRAVITY = { minRatio: 0.2, maxChange: 0.05 };
/** A departure counts as at most this many percent, so that one odd row is no worse than a small excess. */
const MAX_PERCENT = 5;
/**
 * A constant must move the player by this many times what rounding may explain. The errors of an acceleration mostly
 * cancel, while only the values that were rounded up would count towards a ceiling.
 */
const MIN_ROUNDINGS = { acceleration: 2, speed: 7, ceiling: 20 };
/** A block weighs 1 once this share of its rows have a constant. */
const FULL_BLOCK_SHARE = 0.25;

/** Reads the quantities at a row, with the keys under which their constants are stored. */
export class ConstantReader {
  readonly kinematics: Kinematics;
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
  isMeasurable(quantity: Quantity, [size, isCeiling]: Constant): boolean {
    const roundings = MIN_ROUNDINGS[isCeiling ? 'ceiling' : quantity.kind];
    return this.kinematics.distanceOf(quantity, size) > roundings * this.filter.rounding;
  }
}

function constantSignal({ columns, axes: positions }: RowFormat, table: ConstantTable): Signal {
  const along = `along ${listed(table.axes.map((axis) => columns[positions[axis]!]!.name))}`;
  const reason =
    (what: string) =>
    (value: number, honestMean: number): string =>
      `${what} than honest players do in the same state, by at least ${Math.abs(value - honestMean).toFixed(1)}% ${along}`;
  // A player can choose to move gently, but not to fall gently.
  const reasons = table.gravity
    ? { high: reason('fell with more gravity'), low: reason('fell with less gravity') }
    : { high: reason(table.kind === 'speed' ? 'moved faster' : 'sped up and slowed down harder') };
  const quantity = table.gravity ? 'gravity' : table.kind;
  return {
    name: `${quantity} ${along}`,
    family: `constant ${quantity}`,
    asks: 'game',
    label: `Percent above the honest value, up to ${MAX_PERCENT}`,
    reach: MAX_PERCENT,
    minSpread: 0.4,
    reasons,
  };
}

/** Whether a value can be compared with a constant. `earlier` is the value one stride before. */
function isEvidence(
  { gravity }: ConstantTable,
  [size, isCeiling]: Constant,
  value: number,
  earlier: number,
): boolean {
  const ratio = Math.abs(value) / size;
  if (ratio >= (isCeiling ? 1 / CONSTANT_TOLERANCE : RATIO_RANGE.min)) return ratio <= RATIO_RANGE.max;
  const isSteady = Math.abs(value / earlier - 1) <= WEAK_GRAVITY.maxChange;
  return !isCeiling && isSteady && (gravity * value) / size >= WEAK_GRAVITY.minRatio;
}

/** Compares speeds and accelerations with the constants of honest play. Each quantity that has some is a signal. */
export class PhysicalConstants implements SignalSource {
  readonly signals: Signal[];
  private readonly reader: ConstantReader;
  private readonly constants: Map<number, Constant>[];

  constructor(
    private readonly filter: EvidenceFilter,
    columns: KeyColumns,
    private readonly tables: ConstantTable[],
  ) {
    this.reader = new ConstantReader(filter, columns);
    this.constants = tables.map(
      ({ constants }) => new Map(constants.map(([key, ...constant]) => [key, constant])),
    );
    this.signals = tables.map((table) => constantSignal(filter.format, table));
  }

  measure(block: Block, observe: Observe): void {
    const fullRows = FULL_BLOCK_SHARE * this.filter.blockRows;
    this.read(block).forEach(({ values, sizes }, signal) => {
      const percents = sizes.flatMap((size, at) =>
        Number.isNaN(size) ? [] : clamp(100 * (Math.abs(values[at]!) / size - 1), -MAX_PERCENT, MAX_PERCENT),
      );
      observe(signal, mean(percents), Math.min(1, percents.length / fullRows));
    });
  }

  trace(block: Block, signal: number): SignalTrace {
    const { values, sizes } = this.read(block)[signal]!;
    const isSpeed = this.tables[signal]!.kind === 'speed';
    const perSecond = this.filter.format.layout.tickRate ** (isSpeed ? 1 : 2);
    return {
      label: `${capitalised(this.signals[signal]!.name)}, in units a second${isSpeed ? '' : ' squared'}`,
      values: values.map((value, at) => (isSpeed || sizes[at]! > 0 ? perSecond * Math.abs(value) : NaN)),
      low: sizes.map((size) => (perSecond * size) / CONSTANT_TOLERANCE),
      high: sizes.map((size) => perSecond * size * CONSTANT_TOLERANCE),
    };
  }

  /** For each signal and row, the quantity's value, and the size of its constant if that row is evidence. */
  private read(block: Block): { values: number[]; sizes: number[] }[] {
    const { tables, reader } = this;
    const unknown = (): number[] => new Array<number>(block.runs.length).fill(NaN);
    const readings = tables.map(() => ({ values: unknown(), sizes: unknown() }));
    forEachStep(block, (row, run) => {
      const at = row - block.from;
      reader.moveTo(block.track, row, run);
      readings.forEach(({ values, sizes }, signal) => {
        const table = tables[signal]!;
        const value = (values[at] = reader.valueOf(table));
        if (Number.isNaN(value)) return;
        const byKey = this.constants[signal]!;
        const constant = byKey.get(reader.agedKey) ?? byKey.get(reader.anyAgeKey(table));
        const earlier = values[at - reader.kinematics.strides[table.kind]] ?? NaN;
        if (constant && isEvidence(table, constant, value, earlier)) sizes[at] = constant[0];
      });
    });
    return readings;
  }
}
