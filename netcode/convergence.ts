import { lerp, distance } from './vectors.js';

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
  return lerp(shown.position, end, progress);
}

export type Convergence = 'snap' | 'line' | 'hermite';

export interface ConvergerOptions {
  method: Convergence;
  /** How long a correction takes. */
  duration: number;
  /** A larger error is a teleport, and is shown at once. */
  snapDistance?: number;
}

interface Correction {
  startTime: number;
  /** Its velocity is for each `duration`. */
  error: Motion;
}

/** Only a clock that has stalled lets so many pile up. */
const MAX_CORRECTIONS = 256;

/**
 * Hides the jump when something that is shown turns out to be elsewhere. It keeps only the offset from the truth,
 * which goes to nothing along the chosen curve, so the truth may go on changing meanwhile. Each correction fades
 * by itself, so that later ones cannot prolong a wild one.
 */
export class Converger {
  private corrections: Correction[] = [];
  private lastTime = 0;

  /** The options may be changed at any time. */
  constructor(readonly options: ConvergerOptions) {}

  /**
   * At `time`, what was believed to move as `before` is found to move as `after`. It is passed over if a number
   * is not finite, or the axes differ.
   */
  correct(before: Motion, after: Motion, time: number): void {
    const { duration, snapDistance = Infinity } = this.options;
    const position = before.position.map((at, axis) => at - after.position[axis]!);
    const velocity = before.velocity.map((speed, axis) => (speed - after.velocity[axis]!) * duration);
    const isAlike = [after.position, after.velocity, velocity].every(
      ({ length }) => length === position.length,
    );
    if (!isAlike || ![time, ...position, ...velocity].every(Number.isFinite)) return;
    this.moveTo(time);
    const isTeleport = distance(before.position, after.position) > snapDistance;
    const correction = { startTime: time, error: { position, velocity } };
    this.corrections = isTeleport ? [] : [...this.corrections, correction].slice(-MAX_CORRECTIONS);
  }

  /** Where to show what is truly at `position`. */
  shown(position: number[], time: number): number[] {
    const { method, duration } = this.options;
    if (Number.isFinite(time)) this.moveTo(time);
    const { lastTime } = this;
    const curve = method === 'line' ? lineCorrection : hermiteCorrection;
    const zeros = position.map(() => 0);
    const rest = { position: zeros, velocity: zeros };
    const offsets = this.corrections
      .filter((each) => method !== 'snap' && this.isFading(each, lastTime))
      .filter(({ error }) => error.position.length === position.length)
      .map(({ error, startTime }) => curve(error, rest, Math.max(0, lastTime - startTime) / duration));
    return position.map((at, axis) => offsets.reduce((sum, offset) => sum + offset[axis]!, at));
  }

  /** A frame's time may lie a little before that of a correction made during it. */
  private isFading({ startTime }: Correction, time: number): boolean {
    return Math.abs(time - startTime) < this.options.duration;
  }

  /** A correction is forgotten when two times in a row lie outside it, so one stray time loses none. */
  private moveTo(time: number): void {
    const { lastTime } = this;
    this.corrections = this.corrections.filter(
      (each) => this.isFading(each, time) || this.isFading(each, lastTime),
    );
    this.lastTime = time;
  }
}
