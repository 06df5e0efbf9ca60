import type { RowValues } from './row-reader.js';

/** A player may have no position at first, as before they spawn. This is a second at the usual rate. */
const GRACE_TICKS = 60;

/** Tells rows that never hold a whole position, which is a fault in the program, from a position that is not yet known. */
export class PositionCheck {
  private isSettled = false;
  private lastTick = NaN;
  private ticks = 0;

  constructor(private readonly axes: readonly string[]) {}

  /** Gives the axes that the rows lack, at most once, and never after a row that had them all. */
  missingAxes(tick: number, state: RowValues['state']): string[] | undefined {
    if (this.isSettled) return undefined;
    const missing = this.axes.filter((axis) => !Number.isFinite(state?.[axis]));
    this.isSettled = missing.length === 0;
    const isPartial = missing.length < this.axes.length;
    const isAbsent = missing.some((axis) => state?.[axis] === undefined);
    // Null or NaN on every axis says that the position is unknown, which it may be for any time.
    const isUnknown = this.axes.every((axis) => state?.[axis] === null || Number.isNaN(state?.[axis]));
    if (this.isSettled || isUnknown) return undefined;
    if (tick !== this.lastTick) this.ticks++;
    this.lastTick = tick;
    this.isSettled = (isPartial && isAbsent) || this.ticks >= GRACE_TICKS;
    return this.isSettled ? missing : undefined;
  }
}
