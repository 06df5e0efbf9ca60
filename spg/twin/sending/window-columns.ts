// Codes the columns of a window other than its positions.
import type { BitReader, BitWriter } from '../../../netcode/bit-stream.js';
import { change, type ColumnSpec } from '../../game/columns.js';
import type { RowFormat } from '../history/row-format.js';
import type { SamplePoint } from '../history/track.js';
import { codable, Curve, type CurveCoding, readCurve, writeCurve } from './curve.js';

/** A column's value some ticks before the newest row. NaN is an empty cell. */
export type ColumnHistory = (age: number) => number;

/** The orders of the codes for a count of ticks or steps, and for a category's rank. */
const ORDERS = { age: 2, number: 3, category: 2 };

/** One column's part of a packet. */
export class ColumnCoder {
  private readonly isCurve: boolean;
  private readonly curveCoding: CurveCoding;
  private readonly order: number;

  constructor(
    private readonly format: RowFormat,
    readonly spec: ColumnSpec,
    private readonly step: number,
  ) {
    const { owner, kind, at } = spec;
    // A heading or a speed changes at every row. Any other column keeps its value for a while.
    this.isCurve = owner === 'pe-ai' && kind !== 'category';
    this.curveCoding = { quantum: step, growth: 0, isSmooth: false };
    const isTwoValued =
      kind === 'digital' || (kind === 'category' && format.profile.vocabularies[at]!.length < 4);
    this.order = isTwoValued ? 1 : kind === 'category' ? ORDERS.category : ORDERS.number;
  }

  /** `rows` are those that the packet holds, newest first, and `ages` their ticks before the newest. */
  write(writer: BitWriter, { track, row }: SamplePoint, rows: number[], ages: number[]): void {
    const { format, spec } = this;
    const valueAt = (index: number): number => track.cells[index * format.width + spec.at]!;
    const current = valueAt(row);
    const decoded = this.writeValue(writer, current);
    if (Number.isNaN(decoded) || !spec.owner) return;
    if (this.isCurve) {
      const values = rows.map((index) => current + (change(spec, current, valueAt(index)) || 0));
      writeCurve(writer, new Curve(ages, [values]), [decoded], this.curveCoding);
      return;
    }
    const oldestTick = track.ticks[row]! - format.timing.lags.at(-1)!;
    const code = this.codeOf(current);
    let first = row;
    while (first > 0 && track.ticks[first]! > oldestTick && this.codeOf(valueAt(first - 1)) === code) first--;
    const hasChanged = first > 0 && track.ticks[first]! > oldestTick;
    writer.bits(Number(hasChanged), 1);
    if (!hasChanged) return;
    writer.unsigned(track.ticks[row]! - track.ticks[first]!, ORDERS.age);
    this.writeValue(writer, valueAt(first - 1));
  }

  read(reader: BitReader, ages: number[]): ColumnHistory {
    const { spec } = this;
    const current = this.valueOf(reader.unsigned(this.order));
    if (Number.isNaN(current) || !spec.owner) return () => current;
    if (this.isCurve) {
      const curve = readCurve(reader, ages, [current], this.curveCoding);
      return (age) => curve.at(age, 0);
    }
    if (reader.bits(1) === 0) return () => current;
    const heldTicks = reader.unsigned(ORDERS.age);
    const previous = this.valueOf(reader.unsigned(this.order));
    return (age) => (age <= heldTicks ? current : previous);
  }

  private writeValue(writer: BitWriter, value: number): number {
    const code = this.codeOf(value);
    writer.unsigned(code, this.order);
    return this.valueOf(code);
  }

  /** The code 0 is an empty cell, or a category that the model does not know. Vocabularies list the commonest first. */
  private codeOf(value: number): number {
    const { kind, at, input } = this.spec;
    if (Number.isNaN(value)) return 0;
    if (kind === 'category') return value < this.format.profile.vocabularies[at]!.length ? value + 1 : 0;
    const steps = codable((value - (input?.neutral ?? 0)) / this.step);
    return steps > 0 ? 2 * steps : 1 - 2 * steps;
  }

  private valueOf(code: number): number {
    const { kind, at, input } = this.spec;
    if (code === 0) return NaN;
    if (kind === 'category') return code <= this.format.profile.vocabularies[at]!.length ? code - 1 : NaN;
    return (input?.neutral ?? 0) + this.step * (code % 2 === 0 ? code / 2 : (1 - code) / 2);
  }
}
