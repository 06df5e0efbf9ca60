// Tells a clock that restarts for a new round from one that goes back for late, repeated or resimulated rows.
import { countBelow } from '../../../netcode/binary-search.js';
import type { LoggedMatch } from './logged-match.js';
import { LATE_STEPS } from './wraps.js';

/** Fewer rows than this are no evidence of a new round. */
const MIN_ROWS = 3;
/** A rollback goes back by fewer steps than this, and not into the first quarter of its round. */
const ROLLBACK = { steps: 300, startShare: 0.25 };
/** A run is compared with this many neighbouring runs, at this many of its rows. */
const COMPARED = { runs: 8, rows: 64 };
/** Two runs contradict each other if they disagree in more than this share of the rows compared. */
const DISAGREEING_SHARE = 0.2;
/** Two rows within half a step of each other disagree if their positions are this many median moves apart. */
const MOVES_APART = 4;

/** Consecutive rows of one player, over which the clock never goes far back. */
export interface ClockRun {
  rows: Uint32Array;
  /**
   * Whether the run begins a new round. Otherwise it is late rows, a copy, or a part of the file that is out of
   * order.
   */
  isRestart: boolean;
}

/** Splits a player's rows wherever `isBreak` holds for the clock's change and the rows' distance in the files. */
export function splitRows(
  clock: Float64Array,
  rows: Uint32Array,
  isBreak: (change: number, rowsApart: number) => boolean,
): Uint32Array[] {
  const parts: Uint32Array[] = [];
  let start = 0;
  for (let index = 1; index < rows.length; index++) {
    const previous = rows[index - 1]!;
    const row = rows[index]!;
    if (!isBreak(clock[row]! - clock[previous]!, Math.abs(row - previous))) continue;
    parts.push(rows.subarray(start, index));
    start = index;
  }
  if (rows.length > 0) parts.push(rows.subarray(start));
  return parts;
}

function timesOf({ clock }: LoggedMatch, rows: Uint32Array): Float64Array {
  return new Float64Array(rows).map((row) => clock[row]!);
}

/** Rows of the same time are compared by their cells. Others are compared by position, if they have one. */
function rowsDisagree(match: LoggedMatch, a: number, b: number, step: number): boolean {
  const timeApart = Math.abs(match.clock[b]! - match.clock[a]!);
  const distance = match.distance(a, b);
  const byCells = timeApart === 0 || (Number.isNaN(distance) && timeApart < step / 2);
  return byCells ? match.disagree(a, b) : distance > MOVES_APART * match.medianMove;
}

/** Whether two runs hold different data for the same times. */
function contradicts(match: LoggedMatch, run: Uint32Array, other: Uint32Array, step: number): boolean {
  const { clock } = match;
  const runTimes = timesOf(match, run);
  const otherTimes = timesOf(match, other);
  const overlap = run.subarray(
    countBelow(runTimes, otherTimes[0]!),
    countBelow(runTimes, otherTimes.at(-1)! + step / 2),
  );
  const stride = Math.ceil(overlap.length / COMPARED.rows);
  let compared = 0;
  let disagreeing = 0;
  for (let index = 0; index < overlap.length; index += stride) {
    const row = overlap[index]!;
    const counterpart = other[countBelow(otherTimes, clock[row]! - step / 2)];
    if (counterpart === undefined || Math.abs(clock[counterpart]! - clock[row]!) > step / 2) continue;
    compared++;
    if (rowsDisagree(match, row, counterpart, step)) disagreeing++;
  }
  return disagreeing >= MIN_ROWS && disagreeing > compared * DISAGREEING_SHARE;
}

/** The runs of the round so far, and the earliest time in it. */
interface OpenRound {
  runs: Uint32Array[];
  start: number;
}

function beginsRound(
  match: LoggedMatch,
  runs: Uint32Array[],
  index: number,
  round: OpenRound,
  step: number,
): boolean {
  const { clock } = match;
  const rows = runs[index]!;
  if (index === 0 || rows.length < MIN_ROWS) return false;
  const previousRow = runs[index - 1]!.at(-1)!;
  const previousTime = clock[previousRow]!;
  const start = clock[rows[0]!]!;
  const end = clock[rows.at(-1)!]!;

  const isRollback =
    previousTime - start < ROLLBACK.steps * step &&
    start > round.start + (previousTime - round.start) * ROLLBACK.startShare;
  if (isRollback) return false;
  if (end >= round.start)
    return round.runs.slice(-COMPARED.runs).some((other) => contradicts(match, rows, other, step));

  // The run ends before the round began. It is a new round, unless another part of the file continues it.
  const neighbours = runs.slice(Math.max(0, index - COMPARED.runs), index + COMPARED.runs);
  const isContinued = neighbours.some(
    (other) => clock[other[0]!]! > end && clock[other[0]!]! <= end + LATE_STEPS * step,
  );
  return rows.length >= LATE_STEPS && match.isSameFile(previousRow, rows[0]!) && !isContinued;
}

/** Splits one player's rows into runs, and marks those that begin a new round. */
export function findRuns(match: LoggedMatch, track: Uint32Array, step: number): ClockRun[] {
  const { clock } = match;
  const parts = splitRows(clock, track, (change) => change < -LATE_STEPS * step);
  const runs: ClockRun[] = [];
  let round: OpenRound = { runs: [], start: Infinity };
  for (const [index, rows] of parts.entries()) {
    const isRestart = beginsRound(match, parts, index, round, step);
    if (isRestart) round = { runs: [], start: Infinity };
    round.runs.push(rows);
    round.start = Math.min(round.start, clock[rows[0]!]!);
    runs.push({ rows, isRestart });
  }
  return runs;
}
