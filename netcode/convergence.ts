import { between, distance } from './vectors.js';

export interface Motion {
  position: number[];
  velocity: number[];
}

/**
 * A point on the curve from what is shown to where the actual motion will be one time unit from now.
 * `progress` runs from 0 to 1, and the curve matches both velocities at its ends.
 */
export function hermiteCorrection(shown: Motion, actual: Motion, progress: number): number[] {
  const [squared, cubed] = [progress * progress, progress * progress * progress];
  const arrival = 3 * squared - 2 * cubed;
  return shown.position.map(
    (start, axis) =>
      (1 - arrival) * start +
      arrival * (actual.position[axis]! + actual.velocity[axis]!) +
      (cubed - 2 * squared + progress) * shown.velocity[axis]! +
      (cubed - squared) * actual.velocity[axis]!,
  );
}

/** The same on a straight line, which turns a corner at each end. */
export function lineCorrection(shown: Motion, actual: Motion, progress: number): number[] {
  const end = actual.position.map((at, axis) => at + actual.velocity[axis]!);
  return between(shown.position, end, progress);
}

export type Convergence = 'snap' | 'line' | 'hermite';

export interface ConvergerOptions {
  method: Convergence;
  /** How long a correction takes. */
  duration: number;
  /** A larger error is a teleport, and is shown at once. */
  snapDistance?: number;
}

/**
 * Hides the jump when something that is shown turns out to be elsewhere. It keeps only the offset from the truth,
 * which goes to nothing along the chosen curve, so the truth may go on changing meanwhile.
 */
export class Converger {
  private error: Motion | undefined;
  private startTime = 0;

  /** The options may be changed at any time. */
  constructor(readonly options: ConvergerOptions) {}

  /** At `time`, what was believed to move as `before` is found to move as `after`. */
  correct(before: Motion, after: Motion, time: number): void {
    const { duration, snapDistance = Infinity } = this.options;
    const step = duration / 1024;
    const [now, soon] = [time, time + step].map((at) => this.offset(at)) as [number[], number[]];
    const position = before.position.map((at, axis) => at + (now[axis] ?? 0) - after.position[axis]!);
    const velocity = before.velocity.map(
      (speed, axis) => speed + ((soon[axis] ?? 0) - (now[axis] ?? 0)) / step - after.velocity[axis]!,
    );
    const isTeleport = distance(before.position, after.position) > snapDistance;
    this.error = isTeleport ? undefined : { position, velocity: velocity.map((speed) => speed * duration) };
    this.startTime = time;
  }

  /** Where to show what is truly at `position`. */
  shown(position: number[], time: number): number[] {
    const offset = this.offset(time);
    return position.map((at, axis) => at + (offset[axis] ?? 0));
  }

  private offset(time: number): number[] {
    const { method, duration } = this.options;
    const progress = Math.max(0, time - this.startTime) / duration;
    if (!this.error || method === 'snap' || !(progress < 1)) return [];
    const rest = this.error.position.map(() => 0);
    const curve = method === 'line' ? lineCorrection : hermiteCorrection;
    return curve(this.error, { position: rest, velocity: rest }, progress);
  }
}
