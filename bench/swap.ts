// Swaps an engine of a real-time match over and over, and prints how long messages waited.
import { WorkflowRun } from '../aif/index.js';
import { quantile } from '../netcode/quantile.js';
import type { MatchSummary } from '../spg/index.js';

const SWAPS = 100;

const run = new WorkflowRun('spg-online', { bus: 'nats', set: { ticks: 2_000_000_000 } });
if (!(await run.start())) throw new Error((await run.result).error?.message);
const heldMs: number[] = [];
const tookMs: number[] = [];
for (let count = 0; count < SWAPS; count++) {
  const fromMs = performance.now();
  heldMs.push((await run.swap({ aim: 'PE', implementation: 'PE' })).heldMs);
  tookMs.push(performance.now() - fromMs);
}
const { aims, outputs } = await run.stop();
const { ticks, lateTicks } = outputs['Summary'] as MatchSummary;
const { dropped, restarts } = aims.find(({ name }) => name === 'PE')!;

function spread(durationsMs: number[]): object {
  const rounded = durationsMs.map(Math.round);
  return { median: quantile(rounded, 0.5), max: Math.max(...rounded) };
}

const figures = {
  swaps: SWAPS,
  heldMs: spread(heldMs),
  tookMs: spread(tookMs),
  dropped,
  restarts,
  ticks,
  lateTicks,
};
process.stdout.write(`${JSON.stringify(figures, null, 2)}\n`);
