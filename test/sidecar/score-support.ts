import { moduleOf } from '../support/chains.js';
import { readingsOf } from '../support/workflows.js';
import { row, tick } from './support.js';

/** "a" moves 1 a tick, with rows at the first two of every ten ticks and then at the fifth: gaps of 3 and 6. */
export const walk = (match, ticks) =>
  ticks.map((at) => tick(match, at, [0, 1, 4].includes(at % 10) ? [row('a', at)] : []));

/** The sum of one of the Gateway's counters, over the series that have these labels. */
export async function counterOf(run, name, labels = {}) {
  const { counters = [] } = (await readingsOf(run, 'Gateway')) ?? {};
  const fits = (series) => Object.entries(labels).every(([label, value]) => series.labels[label] === value);
  return counters
    .filter((series) => series.name === `sidecar_${name}_total` && fits(series))
    .reduce((sum, { value }) => sum + value, 0);
}

/** Waits until this many gaps have been scored or left out. Each reading is a round trip, so it needs no sleep. */
export async function untilScored(run, count) {
  for (;;)
    if ((await counterOf(run, 'scored_gaps')) + (await counterOf(run, 'unscored_gaps')) >= count) return;
}

/** A PE-AI that leaves every player in place, with a radius of 5. */
export function holdingPeAi() {
  const code = `aim.on('GMStar', ({ scenes: { id, place, gaps } }) => {
    const columns = place.map(({ name }) => ({ name, values: Array.from(gaps, () => 0), categories: [] }));
    aim.send('GMp', { id, columns, radii: Array.from(gaps, () => 5), surprises: [] });
  });`;
  return moduleOf(code);
}
