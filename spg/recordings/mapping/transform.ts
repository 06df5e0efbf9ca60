// A transform is twelve numbers, as Roblox writes a CFrame: a position, and then a rotation's matrix row by row.
import type { MappedColumn } from '../../game/layout.generated.js';

export const TRANSFORM_PARTS = 12;
const AXES = [0, 1, 2];
/** The cosine between two axes that are square to each other, but for rounding. */
const SQUARE = 0.1;

export function matrixCell(parts: number[], row: number, column: number): number {
  return parts[AXES.length * (row + 1) + column]!;
}

/** From where it puts each axis, and its origin. One of two dimensions turns about z. */
export function transformOf([x = [], y = [], z = [0, 0, 1]]: number[][], origin: number[]): number[] {
  return [
    ...AXES.map((at) => origin[at] ?? 0),
    ...AXES.flatMap((row) => [x, y, z].map((axis) => axis[row] ?? 0)),
  ];
}

export function isTransform(parts: number[]): boolean {
  const axes = AXES.map((column) => AXES.map((row) => matrixCell(parts, row, column)));
  const isSquare = (a: number[], b: number[]): boolean =>
    Math.abs(a.reduce((sum, value, at) => sum + value * b[at]!, 0)) <
    SQUARE * Math.hypot(...a) * Math.hypot(...b);
  return parts.length === TRANSFORM_PARTS && axes.every((axis, at) => isSquare(axis, axes.at(at - 1)!));
}

/** The same angles as a quaternion gives. */
export function angleOfTransform(parts: number[], { angle, up = 'y' }: Omit<MappedColumn, 'from'>): number {
  const [forward, side, top] = up === 'z' ? [0, 1, 2] : [2, 0, 1];
  const cell = (row: number, column: number): number => matrixCell(parts, row, column);
  if (angle === 'pitch')
    return Math.atan2(-cell(top, forward), Math.hypot(cell(side, forward), cell(forward, forward)));
  if (angle === 'roll') return Math.atan2(cell(top, side), cell(top, top));
  return Math.atan2(cell(side, forward), cell(forward, forward));
}
