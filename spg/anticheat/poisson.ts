const BISECTION_STEPS = 60;

/** The chance of at most `count` events, where `mean` are expected. Logs keep the terms of a large count in range. */
function poissonCdf(count: number, mean: number): number {
  let logTerm = -mean;
  let total = Math.exp(logTerm);
  for (let events = 1; events <= count; events++) {
    logTerm += Math.log(mean / events);
    total += Math.exp(logTerm);
  }
  return total;
}

/** The exact (Garwood) upper bound on the expected number of events, after `count` were seen. */
export function poissonUpperBound(count: number, confidence: number): number {
  const isPlausible = (mean: number): boolean => poissonCdf(count, mean) > 1 - confidence;
  let low = 0;
  let high = count + 1;
  while (isPlausible(high)) high *= 2;
  for (let step = 0; step < BISECTION_STEPS; step++) {
    const middle = (low + high) / 2;
    if (isPlausible(middle)) low = middle;
    else high = middle;
  }
  return high;
}
