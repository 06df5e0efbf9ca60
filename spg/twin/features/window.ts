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
  sumOfSquares,
  where,
  type WindowName,
} from './expression.js';

/** `change` of columns.ts, as an expression: an angle goes the short way round. */
export function changeOf({ kind, period }: ColumnSpec, from: Expression, to: Expression): Expression {
  const plain = to.sub(from);
  return kind === 'angle' ? plain.sub(floor(plain.div(period).add(0.5)).mul(period)) : plain;
}

/** What can be read from one player's rows in a scene. Row 0 is the newest, and times are in ticks before it. */
export class RowWindow {
  /** The ticks since the player joined, teleported or came back from a silence, as far back as motion is looked at. */
  readonly runTicks: Expression;
  private readonly changes = new Map<number, Expression>();

  constructor(
    private readonly format: RowFormat,
    private readonly name: WindowName,
  ) {
    const furthest = format.timing.lags.at(-1)! + format.timing.maxGap;
    this.runTicks = this.age(
      this.find(0, (row) => not(this.isContinuous(row).and(this.age(row).less(furthest)))),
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

  /** The newest row from `from` on that gives a position. */
  knownRow(column: number, from: Operand = 0): Expression {
    return this.find(from, (row) => isKnown(this.cell(column, row)));
  }

  /** The newest row that is so many ticks old, or else the first of the run. */
  rowAt(ticks: number): Expression {
    const wanted = min(this.runTicks, ticks);
    return this.find(0, (row) => not(this.age(row).less(wanted)));
  }

  /** The newest row in which a column was not as it is now, or else the row past the oldest. */
  rowBeforeChange(column: number): Expression {
    const now = this.cell(column);
    const isLastAlike = (row: Expression): Expression => {
      const before = this.cell(column, row.add(1));
      const isAlike = before.equal(now).or(not(isKnown(now)));
      return not(isAlike.and(isKnown(this.cell('ticksBack', row.add(1)))));
    };
    if (!this.changes.has(column)) this.changes.set(column, this.find(0, isLastAlike).add(1));
    return this.changes.get(column)!;
  }

  /** For how many ticks a column has been as it is. */
  unchangedFor(column: number): Expression {
    return this.age(this.rowBeforeChange(column).sub(1));
  }

  /** Where a position was, each of `lags` ticks before it was last given, as an offset from then. */
  pastOffsets(column: number, lags: number[]): Expression[] {
    const latest = this.knownRow(column);
    const now = this.age(latest);
    let older = latest;
    return lags.map((lag) => {
      const wanted = min(max(now, this.runTicks), now.add(lag));
      const isGiven = (row: Expression): Expression => isKnown(this.cell(column, row));
      older = this.find(older, (row) => isGiven(row).and(not(this.age(row).less(wanted))));
      const newer = findRow(this.name, older.sub(1), -1, isGiven);
      const value = this.cell(column, older);
      const share = this.age(older)
        .sub(wanted)
        .div(this.age(older).sub(this.age(newer)));
      const between = value.add(this.cell(column, newer).sub(value).mul(share));
      return where(this.age(older).greater(wanted), between, value).sub(this.cell(column, latest)).orElse(0);
    });
  }

  /** Whether the step into a row was play, and not an arrival or a teleport. */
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
    const follows = ticksSince(row.add(1)).less(timing.maxGap + 1);
    return follows.and(sumOfSquares(velocity).less((profile.teleportSpeed ?? Infinity) ** 2));
  }
}
