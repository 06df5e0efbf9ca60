/** This many halvings reach the precision of a double. */
const STEPS = 60;

/** The point nearest to `outside` at which `isInside` still holds. It must hold at `inside`, and change at most once. */
export function bisect(inside: number, outside: number, isInside: (point: number) => boolean): number {
  for (let step = 0; step < STEPS; step++) {
    const middle = (inside + outside) / 2;
    if (isInside(middle)) inside = middle;
    else outside = middle;
  }
  return inside;
}
