import { quantile } from '../../../netcode/quantile.js';
import type { SamplePoint } from '../../twin/history/track.js';
import type { InlineTwin } from '../../twin/twin.js';
import type { TickCost } from '../result.js';

const MISSING_PLAYERS = [1, 8, 64];
const WARM_UP_RUNS = 10;
const RUNS = 200;
/** A slow model or machine gets fewer runs. */
const MAX_MS_EACH = 3000;

/** Times all four AI AIMs for a tick's missing players, who are taken from `spots` in turn. */
export function measureCost(
  twin: InlineTwin,
  samplePoints: SamplePoint[],
  ahead: number,
  nowMs: () => number = () => performance.now(),
): TickCost[] {
  const tickMs = 1000 / twin.format.layout.tickRate;
  const wanted = twin.format.columns.map(({ name }) => name);
  let next = 0;
  const timeTick = (length: number): number => {
    const missing = Array.from({ length }, () => samplePoints[next++ % samplePoints.length]!);
    const startMs = nowMs();
    twin.predict(twin.scenes(missing, { gaps: missing.map(() => ahead), wanted }));
    return nowMs() - startMs;
  };
  return MISSING_PLAYERS.map((missingPlayers) => {
    for (let run = 0; run < WARM_UP_RUNS; run++) timeTick(missingPlayers);
    const times: number[] = [];
    for (let spentMs = 0; times.length < RUNS && spentMs < MAX_MS_EACH; spentMs += times.at(-1)!)
      times.push(timeTick(missingPlayers));
    const medianMs = quantile(times, 0.5, 'lower')!;
    const p99Ms = quantile(times, 0.99, 'lower')!;
    const shares = { medianShareOfTick: medianMs / tickMs, p99ShareOfTick: p99Ms / tickMs };
    return { missingPlayers, runs: times.length, medianMs, p99Ms, ...shares };
  });
}
