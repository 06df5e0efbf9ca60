// Proposes, from the training rows alone, the ways in which a game might best be presented to the networks.
import { extent, inliers, mean, standardDeviation } from '../../../statistics.js';
import type { FeatureView } from '../../features/view.js';
import { nearestOthers } from '../../history/neighbours.js';
import type { RowFormat } from '../../history/row-format.js';
import { cellOf, type SamplePoint, type Track } from '../../history/track.js';
import { varianceBetweenGroups } from './association.js';
import { candidateFrames } from './find-frame.js';
import { findMirror } from './find-mirror.js';

/** Players share one map on an axis if less than this share of its variance lies between them. */
const MAX_VARIANCE_BETWEEN_PLAYERS = 0.25;

function columnInliers(format: RowFormat, samplePoints: SamplePoint[], column: number): number[] {
  return inliers(samplePoints.map((samplePoint) => cellOf(format, samplePoint, column)));
}

/**
 * Finds the axes on which the absolute position may be a feature. If each match has a map of its own, a network would
 * overfit to those maps. Validation would not show that, since its matches may be on the same maps, so the choice
 * depends on how the players are spread.
 */
function findPlaces(format: RowFormat, samplePoints: SamplePoint[]): FeatureView['places'] {
  return format.axes.flatMap((column, axis) => {
    const values = columnInliers(format, samplePoints, column);
    const { min, max } = extent(values);
    const byPlayer = samplePoints
      .map((samplePoint): [Track, number] => [samplePoint.track, cellOf(format, samplePoint, column)])
      .filter(([, value]) => value >= min && value <= max);
    const isShared = varianceBetweenGroups(byPlayer) < MAX_VARIANCE_BETWEEN_PLAYERS;
    if (!isShared) return [];
    const average = mean(values);
    const spread = standardDeviation(values);
    // A map that is built around zero is symmetric about exactly zero.
    return { axis, centre: Math.abs(average) < spread / 2 ? 0 : average, spread };
  });
}

export function findRanges(
  format: RowFormat,
  samplePoints: SamplePoint[],
): NonNullable<FeatureView['ranges']> {
  return format.columns
    .filter(({ kind }) => kind === 'position' || kind === 'number')
    .map(({ at }) => ({ column: at, ...extent(columnInliers(format, samplePoints, at)) }));
}

function findFarthestOther(format: RowFormat, samplePoints: SamplePoint[]): number {
  const distance = (from: SamplePoint, to: SamplePoint): number =>
    Math.hypot(...format.axes.map((axis) => cellOf(format, to, axis) - cellOf(format, from, axis)));
  const distances = samplePoints.flatMap((own) =>
    nearestOthers(format, own, 1).map((other) => distance(own, other)),
  );
  return extent(inliers(distances)).max;
}

/** One view for each candidate frame of reference. Training tries each briefly, and keeps the better. */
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
