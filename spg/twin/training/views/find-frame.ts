import type { ColumnSpec } from '../../../game/columns.js';
import { mean } from '../../../statistics.js';
import type { ReferenceFrame } from '../../features/view.js';
import type { RowFormat } from '../../history/row-format.js';
import { cellOf, type SamplePoint } from '../../history/track.js';
import { type MotionSample, sampleMotion } from './motion-sample.js';

type Plane = [number, number];

/** How closely an angle must follow the direction of motion to be a heading, from 0 to 1. */
const MIN_COUPLING = 0.1;

/** The two axes along which players move most, in the layout's order. */
function groundPlane({ axes }: RowFormat, samples: MotionSample[]): Plane {
  const speeds = axes.map((_, axis) => mean(samples.map(({ velocity }) => Math.abs(velocity[axis]!))));
  const fastestFirst = [...speeds.keys()].sort((a, b) => speeds[b]! - speeds[a]!);
  return fastestFirst.slice(0, 2).sort() as Plane;
}

/** The circular mean of the difference between the direction of motion and an angle. `coupling` is its resultant length. */
function fitHeading(
  format: RowFormat,
  samples: MotionSample[],
  plane: Plane,
  { at: column, period }: ColumnSpec,
  sign: number,
): { frame: ReferenceFrame; coupling: number } {
  const differences = samples
    .map(({ samplePoint, velocity }) => {
      const direction = Math.atan2(velocity[plane[1]]!, velocity[plane[0]]!);
      return direction - (sign * 2 * Math.PI * cellOf(format, samplePoint, column)) / period;
    })
    .filter(Number.isFinite);
  const cos = mean(differences.map(Math.cos));
  const sin = mean(differences.map(Math.sin));
  // A game measures its angles from one of the axes, so the offset is rounded to a right angle.
  const offset = (Math.round(Math.atan2(sin, cos) / (Math.PI / 2)) * Math.PI) / 2;
  return { frame: { kind: 'heading', plane, column, sign, offset }, coupling: Math.hypot(cos, sin) };
}

/** The world's frame, and then the player's own: that of their heading if an angle is one, or else that of their motion. */
export function candidateFrames(format: RowFormat, samplePoints: SamplePoint[]): ReferenceFrame[] {
  const world: ReferenceFrame = { kind: 'world' };
  if (format.axes.length < 2) return [world];
  const { samples } = sampleMotion(format, world, samplePoints);
  const plane = groundPlane(format, samples);
  const moving = samples.filter(({ velocity }) => plane.some((axis) => velocity[axis] !== 0));
  let best: ReturnType<typeof fitHeading> = { frame: { kind: 'motion', plane }, coupling: MIN_COUPLING };
  for (const angle of format.columns.filter(({ kind }) => kind === 'angle')) {
    for (const sign of [1, -1]) {
      const heading = fitHeading(format, moving, plane, angle, sign);
      if (heading.coupling > best.coupling) best = heading;
    }
  }
  return [world, best.frame];
}
