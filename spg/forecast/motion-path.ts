import { classicPosition, fadingReach } from './classic.js';
import { knotAbove } from './column-head.js';
import type { Scene } from './features/scene.js';
import type { ClassicTuning, Path } from './forecast.js';
import type { GapFigures } from './manifest.js';
import type { MotionHead } from './motion-head.js';
import type { RowFormat } from './row-format.js';
import { cellOf } from './track.js';

export interface MotionModel {
  format: RowFormat;
  tuning: ClassicTuning;
  head: MotionHead;
  gaps: Pick<GapFigures, 'ahead' | 'method' | 'radiusFactor'>[];
}

/**
 * One player's path, from the motion network's outputs. It runs straight between the gap lengths that were learned,
 * and past the last one it fades to a halt, while the radius goes on growing.
 */
export function motionPath(
  { format, tuning, head, gaps }: MotionModel,
  scene: Scene,
  outputs: Float32Array,
  start: number,
): Path {
  const { aheads } = head;
  const { spot, pose } = scene;
  const here = format.axes.map((column) => cellOf(format, spot, column));
  if (here.some(Number.isNaN)) return () => undefined;
  const moveAt = (knot: number): Float64Array =>
    pose.toWorld(
      knot < 0
        ? scene.velocity.map((velocity, axis) => velocity * scene.stale[axis]!)
        : head.move(scene, outputs, start, knot, new Float64Array(here.length)),
    );
  const radiusAt = (knot: number): number => (knot < 0 ? 0 : head.radius(outputs, start, knot));

  return (ahead) => {
    const knot = knotAbove(aheads, ahead);
    const { method, radiusFactor } = gaps.find((gap) => gap.ahead >= ahead) ?? gaps.at(-1)!;
    const from = aheads[knot - 1] ?? 0;
    const to = aheads[knot]!;
    const radius =
      radiusFactor *
      (ahead > to
        ? (radiusAt(knot) * ahead) / to
        : radiusAt(knot - 1) + ((radiusAt(knot) - radiusAt(knot - 1)) * (ahead - from)) / (to - from));
    if (method !== 'learned')
      return { position: classicPosition(format, spot, method, tuning, ahead)!, radius, method };
    const share = ((ahead > to ? to + fadingReach(ahead - to, to / 2) : ahead) - from) / (to - from);
    const below = moveAt(knot - 1);
    const above = moveAt(knot);
    const position = here.map((value, axis) => value + below[axis]! + share * (above[axis]! - below[axis]!));
    return { position, radius, method };
  };
}
