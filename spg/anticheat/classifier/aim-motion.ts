// The motion of a player's aim in a window, and the statistics that describe a part of it.
import { extent, sum } from '../../statistics.js';
import { differences, finite, magnitudes, meanOrNaN, type RowSeries, shareOf } from './summary-statistics.js';

/** Each of these vectors has a series for each axis of the aim, such as yaw and pitch. Their unit of time is a tick. */
export interface AimMotion {
  velocity: RowSeries[];
  acceleration: RowSeries[];
  jerk: RowSeries[];
  speed: RowSeries;
}

/** The rows from `from` up to, but not including, `to`. They are counted from the window's start, and may lie outside it. */
export interface Span {
  from: number;
  to: number;
}

/** A stroke begins and ends where its speed is below this share of its peak. */
const STROKE_EDGE = 0.15;

export function aimMotionOf(velocity: RowSeries[]): AimMotion {
  const acceleration = velocity.map(differences);
  return { velocity, acceleration, jerk: acceleration.map(differences), speed: magnitudes(velocity) };
}

export function within(series: RowSeries, { from, to }: Span): number[] {
  return finite(series.slice(Math.max(0, from), Math.max(0, to)));
}

function meanSize(series: RowSeries, span: Span): number {
  return meanOrNaN(within(series, span).map(Math.abs));
}

/** The distance from a span's start to its end, as a share of the way that was travelled. */
function straightness({ velocity, speed }: AimMotion, span: Span): number {
  return Math.hypot(...velocity.map((axis) => sum(within(axis, span)))) / sum(within(speed, span));
}

/** The share of an axis's moves that go the other way than the move before. */
function reversalRate(axis: RowSeries, span: Span): number {
  const moves = within(axis, span).filter((move) => move !== 0);
  return shareOf(
    moves.slice(1).map((move, at) => move * moves[at]!),
    (product) => product < 0,
  );
}

/** How fast, how abrupt and how direct the aim is in a span, on each axis. */
export function spanFeatures(motion: AimMotion, span: Span): number[] {
  const { velocity, acceleration, jerk, speed } = motion;
  const speeds = within(speed, span);
  const sizesOf = (vector: RowSeries[]): number[] => vector.map((axis) => meanSize(axis, span));
  const [velocities, accelerations, jerks] = [sizesOf(velocity), sizesOf(acceleration), sizesOf(jerk)];
  return [
    ...velocities,
    ...accelerations,
    sum(jerks),
    sum(accelerations) / sum(velocities),
    sum(jerks) / sum(accelerations),
    velocities.at(-1)! / sum(velocities),
    speeds.length > 0 ? extent(speeds).max : NaN,
    shareOf(speeds, (each) => each === 0),
    straightness(motion, span),
    meanOrNaN(finite(velocity.map((axis) => reversalRate(axis, span)))),
  ];
}

/** The row of a span at which the aim is fastest, or NaN if it never moves. */
export function fastestRow({ speed }: AimMotion, { from, to }: Span): number {
  let fastest = NaN;
  for (let row = Math.max(0, from); row < Math.min(speed.length, to); row++)
    if (speed[row]! > (speed[fastest] ?? 0)) fastest = row;
  return fastest;
}

/**
 * Describes the fastest stroke in a span: how it rises and settles, how far the aim then goes back or on, and how long
 * before the span's end it came. A hand speeds up over several rows, and corrects what it missed.
 */
export function strokeFeatures(motion: AimMotion, span: Span): number[] {
  const { velocity, speed } = motion;
  const peakRow = fastestRow(motion, span);
  const peak = speed[peakRow] ?? NaN;
  let [first, last] = [peakRow, peakRow];
  while (speed[first - 1]! > STROKE_EDGE * peak) first--;
  while (speed[last + 1]! > STROKE_EDGE * peak) last++;
  const length = sum(within(speed, { from: first, to: last + 1 }));
  const alongPeak = (row: number): number => sum(velocity.map((axis) => axis[row]! * axis[peakRow]!)) / peak;
  const afterwards = finite(Array.from({ length: span.to - last - 1 }, (_, at) => alongPeak(last + 1 + at)));
  const features = [
    peak,
    length,
    peak / length,
    peakRow - first,
    last - peakRow,
    span.to - peakRow,
    speed[peakRow - 1]! / peak,
    speed[peakRow + 1]! / peak,
    straightness(motion, { from: first, to: last + 1 }),
    -sum(afterwards.filter((move) => move < 0)) / length,
    sum(afterwards.filter((move) => move > 0)) / length,
    meanSize(speed, { from: last + 1, to: span.to }) / peak,
  ];
  return features.map((feature) => (Number.isNaN(peak) ? NaN : feature));
}
