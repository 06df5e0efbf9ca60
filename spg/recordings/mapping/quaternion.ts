import type { MappedColumn } from '../../game/layout.generated.js';
import { clamp } from '../../game/layout.js';

/**
 * One Euler angle of a quaternion, in radians: yaw about the up axis, then pitch, then roll. It is NaN for a
 * quaternion that is zero or has an empty part.
 */
export function angleOfQuaternion(
  parts: number[],
  { angle, order = 'xyzw', up = 'y' }: Omit<MappedColumn, 'from'>,
): number {
  const length = Math.hypot(...parts);
  if (length === Infinity) return Infinity;
  const part = (axis: string): number => parts[order.indexOf(axis)]! / length;
  const [forward, side, top] =
    up === 'z' ? [part('x'), part('y'), part('z')] : [part('z'), part('x'), part('y')];
  const w = part('w');
  if (angle === 'pitch') return Math.asin(clamp(2 * (w * side - top * forward), -1, 1));
  if (angle === 'roll') return Math.atan2(2 * (w * forward + side * top), 1 - 2 * (forward ** 2 + side ** 2));
  return Math.atan2(2 * (w * top + forward * side), 1 - 2 * (side ** 2 + top ** 2));
}
