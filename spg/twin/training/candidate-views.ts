// Finds, from the training rows alone, the ways in which a game might best be seen.
import { change } from '../../game/columns.js';
import { extent, inliers, mean, standardDeviation } from '../../statistics.js';
import { type FeatureBatch, FeatureExtractor, transformVector } from '../features/extractor.js';
import type { FeatureView, MirrorSymmetry, ReferenceFrame } from '../features/view.js';
import { nearestOthers } from '../history/neighbours.js';
import type { RowFormat } from '../history/row-format.js';
import { cellOf, rowAt, type SamplePoint } from '../history/track.js';
import { trueMove } from '../history/truth.js';
import { writeScenes } from '../scenes.js';

/** How strongly an angle must go with the direction of motion to be a heading, from 0 to 1. */
const MIN_COUPLING = 0.1;
/** The correlation with sideways motion from which a column tells left from right. */
const MIN_SIDEDNESS = 0.08;
const MAX_SIDED_VALUES = 16;
/** How far an axis's velocities may be from their mirror image, as a share of their size. */
const MAX_LOPSIDEDNESS = 0.35;
/** Players share a space on an axis if less than this share of its variance lies between them. */
const MAX_APARTNESS = 0.25;

/** Enough for a velocity. */
const SURVEYED_ROWS = 8;

/** A move in the player's frame, and how it differs from dead reckoning's. */
const MEASURES = ['own', 'turn'] as const;

/** The share of the values' variance that lies between their groups. */
function shareBetween<Key>(pairs: [Key, number][]): number {
  const groups = new Map<Key, number[]>();
  for (const [key, value] of pairs) (groups.get(key) ?? groups.set(key, []).get(key)!).push(value);
  const centre = mean(pairs.map(([, value]) => value));
  const between = [...groups.values()].reduce(
    (sum, values) => sum + values.length * (mean(values) - centre) ** 2,
    0,
  );
  return between / pairs.reduce((sum, [, value]) => sum + (value - centre) ** 2, 0);
}

function correlation(pairs: [number, number][]): number {
  const [meanA, meanB] = [mean(pairs.map(([a]) => a)), mean(pairs.map(([, b]) => b))];
  const moment = (of: (a: number, b: number) => number): number =>
    mean(pairs.map(([a, b]) => of(a - meanA, b - meanB)));
  return moment((a, b) => a * b) / Math.sqrt(moment((a) => a * a) * moment((_, b) => b * b)) || 0;
}

/** How each spot's player moves, in a frame. */
function motionIn(
  format: RowFormat,
  frame: ReferenceFrame,
  samplePoints: SamplePoint[],
): {
  view: FeatureView;
  batch: FeatureBatch;
  moving: { samplePoint: SamplePoint; velocity: Float64Array }[];
} {
  const { length } = format.axes;
  const view = { frame, mirror: null, places: [], lags: format.timing.lags.slice(0, 4), hasOthers: false };
  const batch = new FeatureExtractor(format, { view, numbers: [], tables: [] }).extract(
    writeScenes(format, samplePoints, { windowRows: SURVEYED_ROWS }),
  );
  const moving = samplePoints.map((samplePoint, at) => ({
    samplePoint,
    velocity: batch.velocity.subarray(at * length, (at + 1) * length),
  }));
  return { view, batch, moving };
}

/** The world's frame, then one of the player's own: that of their heading if they have one, or else of their motion. */
function candidateFrames(format: RowFormat, samplePoints: SamplePoint[]): ReferenceFrame[] {
  const world: ReferenceFrame = { kind: 'world' };
  if (format.axes.length < 2) return [world];
  const scenes = motionIn(format, world, samplePoints).moving;
  const speeds = format.axes.map((_, axis) => mean(scenes.map(({ velocity }) => Math.abs(velocity[axis]!))));
  const [a, b] = [...speeds.keys()]
    .sort((one, other) => speeds[other]! - speeds[one]!)
    .slice(0, 2)
    .sort() as [number, number];
  const moving = scenes.filter(({ velocity }) => velocity[a] !== 0 || velocity[b] !== 0);
  let best: { frame: ReferenceFrame; coupling: number } = {
    frame: { kind: 'motion', plane: [a, b] },
    coupling: MIN_COUPLING,
  };
  for (const { at: column, period } of format.columns.filter(({ kind }) => kind === 'angle')) {
    for (const sign of [1, -1]) {
      const offsets = moving
        .map(
          ({ samplePoint, velocity }) =>
            Math.atan2(velocity[b]!, velocity[a]!) -
            (sign * 2 * Math.PI * cellOf(format, samplePoint, column)) / period,
        )
        .filter(Number.isFinite);
      const [cos, sin] = [mean(offsets.map(Math.cos)), mean(offsets.map(Math.sin))];
      const coupling = Math.hypot(cos, sin);
      // An angle is measured from one of the axes, and the mean is only near that.
      const offset = (Math.round(Math.atan2(sin, cos) / (Math.PI / 2)) * Math.PI) / 2;
      if (coupling > best.coupling)
        best = { frame: { kind: 'heading', plane: [a, b], column, sign, offset }, coupling };
    }
  }
  return [world, best.frame];
}

/** Keeps teleports from deciding anything. */
function tamed(value: number): number {
  return Math.sign(value) * Math.sqrt(Math.abs(value));
}

function lopsidedness(values: number[]): number {
  const sorted = Float64Array.from(values).sort();
  const gaps = Array.from(sorted, (value, at) => Math.abs(value + sorted[sorted.length - 1 - at]!));
  return mean(gaps) / mean(values.map(Math.abs));
}

/**
 * The axis along which the game looks most alike both ways, if any does. A mistake here costs little, since the
 * networks are told which samples are mirrored, and are never asked about one.
 */
function findMirror(
  format: RowFormat,
  frame: ReferenceFrame,
  samplePoints: SamplePoint[],
): MirrorSymmetry | null {
  const { axes, columns, timing, profile } = format;
  const { view, batch, moving } = motionIn(format, frame, samplePoints);
  const moves = moving.flatMap(({ samplePoint, velocity }, at) => {
    const own = new Float64Array(axes.length);
    if (!trueMove(format, samplePoint, timing.horizons[4]!, own)) return [];
    transformVector(view, batch, at, own, 'own');
    const bend = own.map((value, axis) => value - velocity[axis]! * timing.horizons[4]!);
    return own.every(Number.isFinite) ? [{ samplePoint, own: own.map(tamed), turn: bend.map(tamed) }] : [];
  });
  const [best] = (frame.kind === 'world' ? [...axes.keys()] : [frame.plane[1]])
    // A jump goes up as fast as it comes down, so the change of velocity must be even too.
    .map((axis) => ({
      axis,
      lopsided: Math.max(
        ...MEASURES.map((measure) => lopsidedness(moves.map((each) => each[measure][axis]!))),
      ),
    }))
    .filter(({ lopsided }) => lopsided < MAX_LOPSIDEDNESS)
    .sort((one, other) => one.lopsided - other.lopsided);
  if (!best) return null;
  const sided = columns.filter((spec) => {
    if (spec.kind === 'position') return false;
    const valueOf = (samplePoint: SamplePoint): number => {
      if (spec.kind !== 'angle') return cellOf(format, samplePoint, spec.at);
      const row = Math.max(
        0,
        rowAt(samplePoint.track, samplePoint.track.ticks[samplePoint.row]! - timing.lags[3]!),
      );
      return Math.sign(
        change(spec, cellOf(format, { ...samplePoint, row }, spec.at), cellOf(format, samplePoint, spec.at)),
      );
    };
    // A skidding car steers one way and slides the other, so both the move and its change are looked at.
    return MEASURES.some((measure) => {
      const pairs = moves
        .map((each): [number, number] => [valueOf(each.samplePoint), each[measure][best.axis]!])
        .filter(([value]) => !Number.isNaN(value));
      if (spec.kind !== 'category') return Math.abs(correlation(pairs)) > MIN_SIDEDNESS;
      return (
        profile.vocabularies[spec.at]!.length <= MAX_SIDED_VALUES &&
        Math.sqrt(shareBetween(pairs)) > MIN_SIDEDNESS
      );
    });
  });
  return { axis: best.axis, sided: sided.map(({ at }) => at) };
}

/**
 * Where each match has a map of its own, a network would learn those maps by heart. Validation would not show it,
 * since its matches may be on the same maps, so the rule goes by how the players are spread.
 */
function findPlaces(format: RowFormat, samplePoints: SamplePoint[]): FeatureView['places'] {
  const places = format.axes.map((column, axis) => {
    const values = inliers(samplePoints.map((samplePoint) => cellOf(format, samplePoint, column)));
    const [middle, spread, { min, max }] = [mean(values), standardDeviation(values), extent(values)];
    const pairs = samplePoints
      .map((samplePoint): [unknown, number] => [samplePoint.track, cellOf(format, samplePoint, column)])
      .filter(([, value]) => value >= min && value <= max);
    // A map that is built around zero is mirrored about exactly that.
    return {
      axis,
      centre: Math.abs(middle) < spread / 2 ? 0 : middle,
      spread,
      apartness: shareBetween(pairs),
    };
  });

  return places
    .filter(({ apartness }) => apartness < MAX_APARTNESS)
    .map(({ axis, centre, spread }) => ({ axis, centre, spread }));
}

function findRanges(format: RowFormat, samplePoints: SamplePoint[]): FeatureView['ranges'] {
  return format.columns
    .filter(({ kind }) => kind === 'position' || kind === 'number')
    .map(({ at }) => ({
      column: at,
      ...extent(inliers(samplePoints.map((samplePoint) => cellOf(format, samplePoint, at)))),
    }));
}

function findFarthestOther(format: RowFormat, samplePoints: SamplePoint[]): number {
  const distances = samplePoints.flatMap((samplePoint) =>
    nearestOthers(format, samplePoint, 1).map((other) =>
      Math.hypot(
        ...format.axes.map((axis) => cellOf(format, other, axis) - cellOf(format, samplePoint, axis)),
      ),
    ),
  );
  return extent(inliers(distances)).max;
}

/** The views that are worth a try. */
export function candidateViews(format: RowFormat, samplePoints: SamplePoint[]): FeatureView[] {
  const shared = {
    places: findPlaces(format, samplePoints),
    ranges: findRanges(format, samplePoints),
    farthestOther: findFarthestOther(format, samplePoints),
    lags: format.timing.lags,
    hasOthers: samplePoints.some(({ match }) => match.length > 1),
  };
  return candidateFrames(format, samplePoints).map((frame) => ({
    frame,
    mirror: findMirror(format, frame, samplePoints),
    ...shared,
  }));
}
