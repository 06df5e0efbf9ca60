export interface PositionUpdate {
  time: number;
  position: number[];
}

export function isFiniteUpdate({ time, position }: PositionUpdate): boolean {
  return Number.isFinite(time) && position.every(Number.isFinite);
}

export function distance(a: number[], b: number[]): number {
  return Math.sqrt(a.reduce((sum, value, axis) => sum + (value - b[axis]!) * (value - b[axis]!), 0));
}

/** Linear interpolation. `share` is 0 at `from` and 1 at `to`. */
export function lerp(from: number[], to: number[], share: number): number[] {
  return from.map((value, axis) => value + share * (to[axis]! - value));
}
