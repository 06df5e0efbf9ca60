// Finds how a game's columns give the direction in which a player looks, from play alone.
import { quantile } from '../../../netcode/quantile.js';
import { change, type ColumnSpec } from '../../game/columns.js';
import { mean, sum } from '../../statistics.js';
import { nearestOthers } from '../../twin/history/neighbours.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint } from '../../twin/history/track.js';
import { type Block, changesAt, type EvidenceFilter } from '../evidence-filter.js';

/** A yaw of `y` degrees looks along the bearing `zero + sense * y`. */
export interface YawConvention {
  zero: number;
  sense: number;
}

export interface ViewGeometry {
  /** The index of the yaw column. */
  yaw: number;
  /** The two position columns of the ground plane. Bearings run from the first towards the second. */
  ground: number[];
  /** One if players were seen to aim at each other. Otherwise these are all the usual ones, the likeliest first. */
  conventions: YawConvention[];
}

/** A direction, in degrees, along which a player may have been looking at a sample point. */
interface Sighting {
  point: SamplePoint;
  bearing: number;
}

interface Fit extends YawConvention {
  spec: ColumnSpec;
  /** How far the sightings along the view outnumber those beside it, in standard deviations of chance. */
  significance: number;
}

export const DEGREES_IN_RADIAN = 180 / Math.PI;
const MAX_SAMPLE_POINTS = 4000;
/** Aim at near players stands out in most games. Where people fight at long range, it takes them all. */
const TARGETS = { near: 6, all: 64 };
/** In degrees: a sighting is along the view within `peak`, and beside it up to `flank`. */
const WIDTH = { peak: 4, flank: 40 };
/** Chance gives about 3 as the best of all conventions, and more where players stand still. */
const MIN_SIGNIFICANCE = 8;
const MIN_PEAK_RATIO = 1.25;
/** Games put the zero of yaw on an axis or a diagonal, so a fit within `WIDTH.peak` of one is taken to be that. */
const ZERO_STEP = 45;
/** An angle that goes all round, as pitch does not, has a mean vector shorter than this. */
const MAX_RESULTANT = 0.8;
const VIEW_NAME = /yaw|view|aim|look|eye|cam/i;
const USUAL_CONVENTIONS = [1, -1].flatMap((sense) => [0, 90, 180, 270].map((zero) => ({ zero, sense })));

export function wrapDegrees(angle: number): number {
  return angle - 360 * Math.round(angle / 360);
}

export function degreesAt(format: RowFormat, point: SamplePoint, { at, period }: ColumnSpec): number {
  return (cellOf(format, point, at) * 360) / period;
}

/** The bearing of an offset on the ground, in degrees. No offset has none. */
export function bearingOf(dx: number, dy: number): number {
  return dx || dy ? Math.atan2(dy, dx) * DEGREES_IN_RADIAN : NaN;
}

export function bearingBetween(
  format: RowFormat,
  ground: number[],
  from: SamplePoint,
  to: SamplePoint,
): number {
  const [dx, dy] = ground.map((column) => cellOf(format, to, column) - cellOf(format, from, column));
  return bearingOf(dx!, dy!);
}

/** The middle row of each block, if the step into it is usable. Points that are a second apart are nearly independent. */
export function samplePointsOf(blocks: Block[]): SamplePoint[] {
  const stride = Math.ceil(blocks.length / MAX_SAMPLE_POINTS);
  return blocks.flatMap(({ track, match, from, runs }, at) => {
    const middle = runs.length >> 1;
    return at % stride === 0 && runs[middle]! >= 2 ? { track, match, row: from + middle } : [];
  });
}

function rowBefore(point: SamplePoint): SamplePoint {
  return { ...point, row: point.row - 1 };
}

/** A player who is away from the keys would repeat one chance sighting many times. */
function isActive(format: RowFormat, { track, row }: SamplePoint): boolean {
  return format.columns.some(
    ({ kind, at }) => (kind === 'angle' || kind === 'position') && changesAt(format, track, row, at),
  );
}

/** Leaves out the axis along which players move least, which is up. */
function groundAxes(format: RowFormat, points: SamplePoint[]): number[] {
  const axes = format.axes.slice(0, 3);
  if (axes.length < 3) return axes.length === 2 ? axes : [];
  const directions = points.map((point) => {
    const step = axes.map((at) => cellOf(format, point, at) - cellOf(format, rowBefore(point), at));
    return step.map((part) => Math.abs(part) / Math.hypot(...step) || 0);
  });
  const travel = axes.map((_, axis) => sum(directions.map((direction) => direction[axis]!)));
  return axes.toSpliced(travel.indexOf(Math.min(...travel)), 1);
}

/** The angles that may be yaw, the likeliest first: by name, and then by how much they turn. */
function yawCandidates(format: RowFormat, points: SamplePoint[]): ColumnSpec[] {
  const angles = format.columns
    .filter(({ kind }) => kind === 'angle')
    .map((spec) => {
      const radians = points
        .map((point) => degreesAt(format, point, spec) / DEGREES_IN_RADIAN)
        .filter(Number.isFinite);
      const turns = points.map((point) =>
        change(spec, cellOf(format, rowBefore(point), spec.at), cellOf(format, point, spec.at)),
      );
      return {
        spec,
        resultant:
          radians.length > 0 ? Math.hypot(mean(radians.map(Math.cos)), mean(radians.map(Math.sin))) : 1,
        activity: mean(turns.map((turn) => Math.abs(turn) / spec.period || 0)),
        isNamed: Number(VIEW_NAME.test(spec.name)),
      };
    })
    .sort((a, b) => a.resultant - b.resultant);
  return angles
    .filter(({ resultant }, at) => at === 0 || resultant < MAX_RESULTANT)
    .sort((a, b) => b.isNamed - a.isNamed || b.activity - a.activity)
    .map(({ spec }) => spec);
}

/** Finds the zero at which most sightings lie along the view. Returns undefined if chance could explain them. */
function fitZero(format: RowFormat, sightings: Sighting[], spec: ColumnSpec, sense: number): Fit | undefined {
  const offsets = sightings
    .map(({ point, bearing }) => bearing - sense * degreesAt(format, point, spec))
    .filter(Number.isFinite);
  const counts = new Array<number>(360).fill(0);
  for (const offset of offsets) counts[(Math.round(wrapDegrees(offset)) + 360) % 360]!++;
  const countAround = (centre: number, width: number): number =>
    sum(Array.from({ length: 2 * width + 1 }, (_, at) => counts[(centre + at - width + 360) % 360]!));
  const peaks = counts.map((_, centre) => countAround(centre, WIDTH.peak));
  const peak = Math.max(...peaks);
  const centre = peaks.indexOf(peak);
  const expected =
    ((countAround(centre, WIDTH.flank) - peak) * (WIDTH.peak + 0.5)) / (WIDTH.flank - WIDTH.peak);
  const significance = (peak - expected) / Math.sqrt(expected + 1);
  if (significance < MIN_SIGNIFICANCE || peak < MIN_PEAK_RATIO * expected) return undefined;
  const near = offsets
    .map((offset) => wrapDegrees(offset - centre))
    .filter((off) => Math.abs(off) <= 2 * WIDTH.peak);
  const zero = centre + quantile(near, 0.5)!;
  const round = ZERO_STEP * Math.round(zero / ZERO_STEP);
  return {
    spec,
    sense,
    significance,
    zero: Math.abs(zero - round) <= WIDTH.peak ? (round + 360) % 360 : zero,
  };
}

function bestFit(format: RowFormat, sightings: Sighting[], specs: ColumnSpec[]): Fit | undefined {
  return specs
    .flatMap((spec) => [1, -1].flatMap((sense) => fitZero(format, sightings, spec, sense) ?? []))
    .sort((a, b) => b.significance - a.significance)[0];
}

/** Returns null if the game has no angle. `yaw` names the column, if it is known. */
export function findViewGeometry(filter: EvidenceFilter, blocks: Block[], yaw?: number): ViewGeometry | null {
  const { format } = filter;
  if (!format.columns.some(({ kind }) => kind === 'angle')) return null;
  const points = samplePointsOf(blocks).filter((point) => isActive(format, point));
  const candidates = yaw === undefined ? yawCandidates(format, points) : [format.columns[yaw]!];
  const ground = groundAxes(format, points);
  if (ground.length === 0) return { yaw: candidates[0]!.at, ground, conventions: [] };

  const playersSeen = (count: number): Sighting[] =>
    points.flatMap((point) =>
      nearestOthers(format, point, count)
        .filter(({ track, row }) => filter.isUsable(track, row))
        .map((other) => ({ point, bearing: bearingBetween(format, ground, point, other) })),
    );
  const aimed =
    bestFit(format, playersSeen(TARGETS.near), candidates) ??
    bestFit(format, playersSeen(TARGETS.all), candidates);
  if (aimed) return { yaw: aimed.spec.at, ground, conventions: [{ zero: aimed.zero, sense: aimed.sense }] };

  // Players may walk sideways or backwards, so the way that they move is only a hint.
  const steps = points.map((point) => ({
    point,
    bearing: bearingBetween(format, ground, rowBefore(point), point),
  }));
  const moved = bestFit(format, steps, candidates.slice(0, 1));
  const others = USUAL_CONVENTIONS.filter(({ zero, sense }) => zero !== moved?.zero || sense !== moved.sense);
  const conventions = [...(moved ? [{ zero: moved.zero, sense: moved.sense }] : []), ...others];
  return { yaw: candidates[0]!.at, ground, conventions };
}
