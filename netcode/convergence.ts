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
