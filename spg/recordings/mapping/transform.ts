// A transform is twelve numbers, as Roblox writes a CFrame: a position, and then a rotation's matrix row by row.
import type { MappedColumn } from '../../game/layout.generated.js';

export const TRANSFORM_PARTS = 12;
const AXES = [0, 1, 2];
/** Two axes count as perpendicular if the cosine between them is below this, which allows for rounding. */
const MAX_COSINE = 0.1;

export function matrixCell(parts: number[], row: number, column: number): number {
  return parts[AXES.length * (row + 1) + column]!;
}

/** Builds a transform from its basis vectors and its origin. A two-dimensional one rotates about z. */
export function transformOf([x = [], y = [], z = [0, 0, 1]]: number[][], origin: number[]): number[] {
  return [
    ...AXES.map((index) => origin[index] ?? 0),
    ...AXES.flatMap((row) => [x, y, z].map((axis) => axis[row] ?? 0)),
  ];
}

/** Whether some numbers are a transform: there are twelve, and the axes of their matrix are perpendicular. */
export function isTransform(parts: number[]): boolean {
  const axes = AXES.map((column) => AXES.map((row) => matrixCell(parts, row, column)));
  const arePerpendicular = (a: number[], b: number[]): boolean =>
    Math.abs(a.reduce((sum, value, index) => sum + value * b[index]!, 0)) <
    MAX_COSINE * Math.hypot(...a) * Math.hypot(...b);
  return (
    parts.length === TRANSFORM_PARTS &&
    axes.every((axis, index) => arePerpendicular(axis, axes.at(index - 1)!))
  );
}

/** One Euler angle of a transform, by the same convention as `angleOfQuaternion`. */
export function angleOfTransform(parts: number[], { angle, up = 'y' }: Omit<MappedColumn, 'from'>): number {
  const [forward, side, top] = up === 'z' ? [0, 1, 2] : [2, 0, 1];
  const cell = (row: number, column: number): number => matrixCell(parts, row, column);
  if (angle === 'pitch')
    return Math.atan2(-cell(top, forward), Math.hypot(cell(side, forward), cell(forward, forward)));
  if (angle === 'roll') return Math.atan2(cell(top, side), cell(top, top));
  return Math.atan2(cell(side, forward), cell(forward, forward));
}
