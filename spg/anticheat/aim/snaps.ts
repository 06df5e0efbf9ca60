// Measures of sudden turns. Each gives a deviation from what an aimbot does, so a person's are large.
import { type Button, isHeld } from './buttons.js';
import { least, tabulate, type TargetSeries, type ViewSeries } from './view-series.js';

/** A turn that deviates by more than this from a snap onto a target may be a person's flick. */
export const MAX_SNAP_DEVIATION = 0.12;
/** A snap turns the view by at least this many degrees in one row. */
const MIN_SNAP = 1;
/** How far the rows reach that a turn is compared with, on each side of it. */
const NEIGHBOURS = { seconds: 0.07, rows: 3 };
/** How far to look past rows in which the view stands still, for the turn next to a snap. */
const ADJACENT_TURN = { seconds: 0.22, rows: 7 };
/** A game may log the view a little before or after the press that it belongs to. */
const PRESS_SHIFTS = [-2, -1, 0, 1];
/** A press says something of aim only if the view moved by this much just before it. */
const MOVED = { degrees: 1, seconds: 0.15 };
/** What a snap's run-up counts for, beside its miss. */
const RUN_UP_WEIGHT = 0.25;
/** A turn that may be catching up counts as this many degrees, so that only an exact landing makes it a snap. */
const CATCH_UP_SIZE = 0.05;
/** For the same reason, a pull that starts with such a turn counts as this many times as uneven. */
const CATCH_UP_UNEVENNESS = 3;
/** A pull starts at this many degrees a second or more, and closes between these shares of the error. */
const PULL = { minSpeed: 30, minGainPerSecond: 1, maxGain: 0.8, minSlowing: 0.05 };

function neighbourRows(series: ViewSeries): number {
  return series.rowsIn(NEIGHBOURS.seconds, NEIGHBOURS.rows);
}

/** How many rows after a turn are needed to judge it. */
function rowsAfter(series: ViewSeries): number {
  return series.rowsIn(ADJACENT_TURN.seconds, ADJACENT_TURN.rows);
}

/** The indexes that this block judges, for events that need `delay` more rows. */
function indexesOf({ start, end }: ViewSeries, delay: number): number[] {
  return tabulate(end - start, (at) => start - delay + at);
}

export function pressesOf(series: ViewSeries, button: Button, delay: number): number[] {
  const isHeldAt = (index: number): boolean => isHeld(button, series.valueAt(index, button.column));
  return indexesOf(series, delay).filter(
    (index) => Number.isFinite(series.turn[index]) && isHeldAt(index) && !isHeldAt(index - 1),
  );
}

function accelerationAt({ turn }: ViewSeries, index: number): number {
  return turn[index]! - turn[index - 1]!;
}

/** The nearest turn before or after an index that is not 0, times its distance in rows, as if the view had frozen. */
function adjacentTurn(series: ViewSeries, index: number, direction: number): number {
  for (let rows = 1; rows <= rowsAfter(series); rows++) {
    const turn = series.turn[index + direction * rows]!;
    if (turn !== 0) return rows * turn;
  }
  return 0;
}

/**
 * How much run-up or follow-through a turn has, as a share of its size. A hand needs several rows to start and stop. A
 * turn back is no follow-through, since a silent aimbot makes one.
 */
function runUpOf(series: ViewSeries, index: number): number {
  const { turn } = series;
  const jump = accelerationAt(series, index);
  if (!(Math.min(Math.abs(jump), Math.abs(turn[index]!)) >= MIN_SNAP)) return Infinity;
  const before = turn[index - 1]!;
  // A row that holds two frames of a steady turn doubles it, and that is no snap.
  let runUp = Math.max(Math.abs(before) / 2, Math.abs(adjacentTurn(series, index, -1) - before));
  for (let at = index - neighbourRows(series); at < index; at++)
    runUp = Math.max(runUp, Math.abs(turn[at]! - before));
  return Math.max(runUp / Math.abs(jump), (adjacentTurn(series, index, 1) - before) / jump);
}

/** How many degrees the view is from the middle of a target. */
function missAt({ targets }: ViewSeries, index: number): number {
  return least(targets.flatMap(({ laggedErrors }) => laggedErrors.map((errors) => Math.abs(errors[index]!))));
}

/** For each press, the run-up of the most sudden turn at it. This needs no other player. */
export function snapsAtPresses(series: ViewSeries, button: Button): number[] {
  return pressesOf(series, button, rowsAfter(series) + PRESS_SHIFTS.at(-1)!).map((press) =>
    least(
      PRESS_SHIFTS.map((shift) =>
        series.mayCatchUp(press + shift) ? Infinity : runUpOf(series, press + shift),
      ),
    ),
  );
}

/** For each press with a moving view, its miss in degrees. */
export function missesAtPresses(series: ViewSeries, button: Button): number[] {
  const rows = series.rowsIn(MOVED.seconds, 2);
  const travelTo = (index: number): number =>
    series.turn
      .slice(Math.max(0, index + 1 - rows), index + 1)
      .reduce((all, turn) => all + Math.abs(turn), 0);
  return pressesOf(series, button, 0)
    .filter((press) => travelTo(press) >= MOVED.degrees)
    .map((press) => missAt(series, press));
}

/** The miss and the run-up of a turn, as a share of its size. */
function snapDeviationAt(series: ViewSeries, index: number): number {
  const runUp = runUpOf(series, index);
  if (!(runUp < 1)) return Infinity;
  const size = series.mayCatchUp(index) ? CATCH_UP_SIZE : accelerationAt(series, index);
  return Math.hypot(missAt(series, index) / size, RUN_UP_WEIGHT * runUp);
}

/** The deviation of the block's best snap onto a target. */
export function snapOntoTarget(series: ViewSeries): number {
  if (series.targets.length === 0) return NaN;
  return least(indexesOf(series, rowsAfter(series)).map((index) => snapDeviationAt(series, index)));
}

/** The inverse of the block's widest snap onto a target, in degrees. It serves where honest players make small snaps. */
export function widestSnap(series: ViewSeries): number {
  if (series.targets.length === 0) return NaN;
  return least(
    indexesOf(series, rowsAfter(series)).map((index) =>
      snapDeviationAt(series, index) < MAX_SNAP_DEVIATION ? 1 / Math.abs(series.turn[index]!) : Infinity,
    ),
  );
}

/**
 * Takes a pull that starts at an index out of the view's turns, and returns how unevenly the rest changes, as a share
 * of the pull. `hand` is what the player adds: their last turn, or 0 if the aimbot overrides it.
 */
function unevennessOfPull(series: ViewSeries, { error }: TargetSeries, index: number, hand: number): number {
  const { turn, rowsPerSecond } = series;
  const rows = neighbourRows(series);
  const pull = turn[index]! - hand;
  const gain = pull / (error[index]! + pull);
  const isPull =
    Math.abs(pull) * rowsPerSecond >= PULL.minSpeed &&
    gain * rowsPerSecond >= PULL.minGainPerSecond &&
    gain <= PULL.maxGain &&
    // A key turns the view at a constant speed, while a pull slows as the error shrinks.
    (turn[index]! - turn[index + rows]!) / pull >= PULL.minSlowing;
  if (!isPull) return Infinity;
  const handAt = (at: number): number => turn[at]! - (gain * error[at]!) / (1 - gain);
  let squares = (adjacentTurn(series, index, -1) - turn[index - 1]!) ** 2;
  for (let away = 1; away <= rows; away++)
    squares +=
      accelerationAt(series, index - away) ** 2 + (handAt(index + away) - handAt(index + away - 1)) ** 2;
  return Math.sqrt(squares / (2 * rows)) / Math.min(Math.abs(pull), Math.abs(accelerationAt(series, index)));
}

/** A pull is a turn that starts at full speed, and closes a fixed share of the error to a target in each row. */
function unevennessAt(series: ViewSeries, index: number): number {
  if (!(Math.abs(accelerationAt(series, index)) > Math.abs(accelerationAt(series, index - 1))))
    return Infinity;
  const hands = [0, series.turn[index - 1]!];
  const unevenness = least(
    series.targets.flatMap((target) => hands.map((hand) => unevennessOfPull(series, target, index, hand))),
  );
  return series.mayCatchUp(index) ? CATCH_UP_UNEVENNESS * unevenness : unevenness;
}

/** The unevenness of the block's best pull. */
export function pullOntoTarget(series: ViewSeries): number {
  if (series.targets.length === 0) return NaN;
  return least(indexesOf(series, neighbourRows(series)).map((index) => unevennessAt(series, index)));
}

/** For each press, the unevenness of a pull that starts with it or in the next row. */
export function pullsAtPresses(series: ViewSeries, button: Button): number[] {
  if (series.targets.length === 0) return [];
  return pressesOf(series, button, neighbourRows(series) + 1).map((press) =>
    least([unevennessAt(series, press), unevennessAt(series, press + 1)]),
  );
}
