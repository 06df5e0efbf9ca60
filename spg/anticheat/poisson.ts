import { bisect } from './bisect.js';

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
  let high = count + 1;
  while (isPlausible(high)) high *= 2;
  return bisect(high, 0, (mean) => !isPlausible(mean));
}
