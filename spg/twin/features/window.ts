import type { ColumnSpec } from '../../game/columns.js';
import type { RowFormat } from '../history/row-format.js';
import {
  constant,
  Expression,
  findRow,
  floor,
  isKnown,
  max,
  min,
  not,
  type Operand,
  type SkippableRows,
  sumOfSquares,
  where,
  type WindowName,
} from './expression.js';

/** The expression form of `change` in game/columns.ts. An angle goes the short way round. */
export function changeOf({ kind, period }: ColumnSpec, from: Expression, to: Expression): Expression {
  const plain = to.sub(from);
  return kind === 'angle' ? plain.sub(floor(plain.div(period).add(0.5)).mul(period)) : plain;
}

/** Builds expressions over one player's rows in a scene. Row 0 is the newest, and ages are in ticks before it. */
export class RowWindow {
  /**
   * The length of the current run: the ticks since the player joined, teleported or came back from a silence. It is
   * counted only a little past the longest lag.
   */
  readonly runTicks: Expression;
  private readonly changeRows = new Map<number, Expression>();

  constructor(
    private readonly format: RowFormat,
    private readonly name: WindowName,
  ) {
    const maxAge = format.timing.lags.at(-1)! + format.timing.maxGap;
    this.runTicks = this.age(
      this.findPast({ kind: 'steady', maxAge }, (row) =>
        not(this.isContinuous(row).and(this.age(row).less(maxAge))),
      ),
    );
  }

  cell(column: number | 'ticksBack', at: Operand = 0): Expression {
    const row = constant(at);
    return new Expression({ kind: 'cell', window: this.name, column, row }, row.rows);
  }

  code(column: number, row: Operand = 0): Expression {
    const cell = this.cell(column, row);
    return new Expression({ kind: 'code', window: this.name, column, cell }, cell.rows);
  }

  age(row: Operand): Expression {
    return this.cell('ticksBack', row).sub(this.cell('ticksBack'));
  }

  find(from: Operand, predicate: (row: Expression) => Expression): Expression {
    return findRow(this.name, from, 1, predicate);
  }

  /** Searches from row 0, for a predicate that is false in all of the rows `skip`. */
  findPast(skip: SkippableRows, predicate: (row: Expression) => Expression): Expression {
    return findRow(this.name, 0, 1, predicate, { skip });
  }

  /** The newest row from `from` on in which a column is not empty. */
  knownRow(column: number, from: Operand = 0): Expression {
    return this.find(from, (row) => isKnown(this.cell(column, row)));
  }

  /** The newest row that is at least `ticks` old, or else the first row of the run. */
  rowAt(ticks: number): Expression {
    const targetAge = min(this.runTicks, ticks);
    return this.find(0, (row) => not(this.age(row).less(targetAge)));
  }

  /** The newest row in which a column differs from its current value, or else the row past the oldest. */
  rowBeforeChange(column: number): Expression {
    const current = this.cell(column);
    const isOldestUnchanged = (row: Expression): Expression => {
      const before = this.cell(column, row.add(1));
      const isUnchanged = before.equal(current).or(not(isKnown(current)));
      return not(isUnchanged.and(isKnown(this.cell('ticksBack', row.add(1)))));
    };
    if (!this.changeRows.has(column))
      this.changeRows.set(column, this.findPast({ kind: 'repeats', column }, isOldestUnchanged).add(1));
    return this.changeRows.get(column)!;
  }

  /** For how many ticks a column has had its current value. */
  unchangedFor(column: number): Expression {
    return this.age(this.rowBeforeChange(column).sub(1));
  }

  /**
   * The position at each of `lags` ticks before its last known value, relative to that value. It is interpolated
   * between rows.
   */
  pastOffsets(column: number, lags: number[]): Expression[] {
    const latest = this.knownRow(column);
    const latestAge = this.age(latest);
    let older = latest;
    return lags.map((lag) => {
      const targetAge = min(max(latestAge, this.runTicks), latestAge.add(lag));
      const hasPosition = (row: Expression): Expression => isKnown(this.cell(column, row));
      const isOldEnough = (row: Expression): Expression =>
        hasPosition(row).and(not(this.age(row).less(targetAge)));
      older = findRow(this.name, older, 1, isOldEnough, { farStart: latest });
      const newer = findRow(this.name, older.sub(1), -1, hasPosition);
      const value = this.cell(column, older);
      const share = this.age(older)
        .sub(targetAge)
        .div(this.age(older).sub(this.age(newer)));
      const interpolated = value.add(this.cell(column, newer).sub(value).mul(share));
      return where(this.age(older).greater(targetAge), interpolated, value)
        .sub(this.cell(column, latest))
        .orElse(0);
    });
  }

  /** Whether the step into a row is ordinary motion, and not an arrival or a teleport. */
  private isContinuous(row: Expression): Expression {
    const { axes, timing, profile } = this.format;
    const ticksSince = (earlier: Expression): Expression =>
      this.cell('ticksBack', earlier).sub(this.cell('ticksBack', row));
    const velocity = axes.map((column) => {
      const before = this.knownRow(column, row.add(1));
      const move = this.cell(column, row).sub(this.cell(column, before));
      const speed = where(ticksSince(before).greater(timing.maxGap), NaN, move.div(ticksSince(before)));
      return where(isKnown(this.cell(column, row)), speed, 0);
    });
    const followsClosely = ticksSince(row.add(1)).less(timing.maxGap + 1);
    return followsClosely.and(sumOfSquares(velocity).less((profile.teleportSpeed ?? Infinity) ** 2));
  }
}
