import { distance, lerp } from './vectors.js';

export interface Motion {
  position: number[];
  velocity: number[];
}

/**
 * A point on the cubic Hermite curve from the shown position to where the actual motion will be one time unit from now.
 * `progress` runs from 0 to 1. The curve starts with the shown velocity and ends with the actual one.
 */
export function hermiteCorrection(shown: Motion, actual: Motion, progress: number): number[] {
  const squared = progress * progress;
  const cubed = progress * progress * progress;
  const endWeight = 3 * squared - 2 * cubed;
  return shown.position.map(
    (start, axis) =>
      (1 - endWeight) * start +
      endWeight * (actual.position[axis]! + actual.velocity[axis]!) +
      (cubed - 2 * squared + progress) * shown.velocity[axis]! +
      (cubed - squared) * actual.velocity[axis]!,
  );
}

/** Like `hermiteCorrection`, but on a straight line, so the velocity changes abruptly at each end. */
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
  /** The shown motion minus the true one. Its velocity is in units per `duration`. */
  error: Motion;
}

/** This many corrections pile up only if the clock has stalled. */
const MAX_CORRECTIONS = 256;

/**
 * Error smoothing: it hides the jump when something that is shown turns out to be elsewhere. It keeps only the offset
 * from the true position, which decays along the chosen curve, so the true position may go on changing meanwhile. Each
 * correction decays independently, so that later ones cannot prolong an outlier.
 */
export class Converger {
  private corrections: Correction[] = [];
  private lastTime = 0;

  /** The options may be changed at any time. */
  constructor(readonly options: ConvergerOptions) {}

  /**
   * Starts a correction at `time`, from the motion that was believed (`before`) to the true one (`after`). The call is
   * ignored if a number is not finite, or if the vectors differ in length.
   */
  correct(before: Motion, after: Motion, time: number): void {
    const { duration, snapDistance = Infinity } = this.options;
    const position = before.position.map((at, axis) => at - after.position[axis]!);
    const velocity = before.velocity.map((speed, axis) => (speed - after.velocity[axis]!) * duration);
    const haveSameAxes = [after.position, after.velocity, velocity].every(
      ({ length }) => length === position.length,
    );
    if (!haveSameAxes || ![time, ...position, ...velocity].every(Number.isFinite)) return;
    this.advanceTo(time);
    const isTeleport = distance(before.position, after.position) > snapDistance;
    const correction = { startTime: time, error: { position, velocity } };
    this.corrections = isTeleport ? [] : [...this.corrections, correction].slice(-MAX_CORRECTIONS);
  }

  /** Where to draw something whose true position is `position`. */
  shown(position: number[], time: number): number[] {
    const { method, duration } = this.options;
    if (Number.isFinite(time)) this.advanceTo(time);
    const { lastTime } = this;
    const curve = method === 'line' ? lineCorrection : hermiteCorrection;
    const zeros = position.map(() => 0);
    const noError = { position: zeros, velocity: zeros };
    const offsets = this.corrections
      .filter((each) => method !== 'snap' && this.isFading(each, lastTime))
      .filter(({ error }) => error.position.length === position.length)
      .map(({ error, startTime }) => curve(error, noError, Math.max(0, lastTime - startTime) / duration));
    return position.map((at, axis) => offsets.reduce((sum, offset) => sum + offset[axis]!, at));
  }

  /** A frame's time may lie a little before that of a correction made during it. */
  private isFading({ startTime }: Correction, time: number): boolean {
    return Math.abs(time - startTime) < this.options.duration;
  }

  /** A correction is forgotten when two times in a row lie outside it, so one bad timestamp loses none. */
  private advanceTo(time: number): void {
    const { lastTime } = this;
    this.corrections = this.corrections.filter(
      (each) => this.isFading(each, time) || this.isFading(each, lastTime),
    );
    this.lastTime = time;
  }
}
