import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import { chunks } from '../chunks.js';
import type { RowFormat } from '../history/row-format.js';
import type { SamplePoint } from '../history/track.js';
import { findSeries, gapsForEach, type SceneQuery } from '../scenes.js';
import { Curve } from './curve.js';

/** What sending needs of a twin that runs in this process. */
export interface SendingTwin {
  readonly format: RowFormat;
  /** The hash of the model. */
  readonly version?: string | undefined;
  scenes(samplePoints: SamplePoint[], query: SceneQuery): Scenes;
  predict(scenes: Scenes): GSp;
}

export interface PredictedPath {
  curve: Curve;
  /** The twin's radius after each gap, or NaN if it gave none. */
  radii: ArrayLike<number>;
}

/** This bounds the memory that the scenes' windows take. */
const SCENES_PER_CALL = 256;

/** The twin's path from each sample point, with a knot at its own position and one after each of `gaps`. */
export function predictPaths(
  twin: SendingTwin,
  samplePoints: SamplePoint[],
  gaps: number[],
): PredictedPath[] {
  const { axes, columns } = twin.format;
  const wanted = axes.map((axis) => columns[axis]!.name);
  const knots = [0, ...gaps];
  return chunks(samplePoints, SCENES_PER_CALL).flatMap((points) => {
    const answer = twin.predict(twin.scenes(points, { gaps: gapsForEach(points.length, gaps), wanted }));
    const starts = wanted.map((name) => findSeries(answer.place, name)!.values);
    const moves = wanted.map((name) => findSeries(answer.columns, name)!.values);
    return points.map((_, scene) => {
      const values = starts.map((start, axis) =>
        knots.map(
          (gap, knot) => start[scene]! + (gap > 0 ? moves[axis]![scene * gaps.length + knot - 1]! : 0),
        ),
      );
      const radii = answer.radii.slice(scene * gaps.length, (scene + 1) * gaps.length);
      return { curve: new Curve(knots, values), radii };
    });
  });
}
