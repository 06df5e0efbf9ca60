import type { Cell } from '../../game/columns.js';
import type { ClassicMethod } from '../../twin/classic/dead-reckoning.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint, toCell } from '../../twin/history/track.js';
import { truePosition, trueValue, truthRow } from '../../twin/history/truth.js';

/** One row of a player, taken as the start of a gap. It gives what the classic methods predict, and what really followed. */
export class GapSample {
  constructor(
    private readonly format: RowFormat,
    readonly samplePoint: SamplePoint,
    private readonly classicMove: (method: ClassicMethod, axis: number, ahead: number) => number,
  ) {}

  get tick(): number {
    return this.samplePoint.track.ticks[this.samplePoint.row]!;
  }

  /** The last known value of each column. */
  lastCells(): Cell[] {
    const { format, samplePoint } = this;
    return format.columns.map((spec) =>
      toCell(spec, samplePoint.track, cellOf(format, samplePoint, spec.at)),
    );
  }

  classicPosition(method: ClassicMethod, ahead: number): number[] | undefined {
    const { format, samplePoint } = this;
    const position = format.axes.map(
      (column, axis) => cellOf(format, samplePoint, column) + this.classicMove(method, axis, ahead),
    );
    return position.some(Number.isNaN) ? undefined : position;
  }

  /** Interpolates between the rows around the gap's end. Undefined if the player had left, or those rows are far apart. */
  truePosition(ahead: number): number[] | undefined {
    if (this.format.axes.length === 0) return undefined;
    const position: number[] = [];
    return truePosition(this.format, this.samplePoint, ahead, position) ? position : undefined;
  }

  /** Like `truePosition`, for every column. A cell that was empty is undefined. */
  trueCells(ahead: number): Cell[] | undefined {
    const { format, samplePoint } = this;
    const row = truthRow(format, samplePoint, ahead);
    if (row < 0) return undefined;
    return format.columns.map((spec) =>
      toCell(spec, samplePoint.track, trueValue(format, samplePoint.track, row, this.tick + ahead, spec)),
    );
  }
}
