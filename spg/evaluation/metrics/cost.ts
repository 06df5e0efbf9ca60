import { quantile } from '../../../netcode/quantile.js';
import type { Recording } from '../../recordings/recording.js';
import { sum } from '../../statistics.js';
import type { SamplePoint } from '../../twin/history/track.js';
import type { InlineTwin } from '../../twin/twin.js';
import { isSampled, loadTracks, samplePointsOf } from '../batches.js';
import type { TickCost } from '../result.js';

const MISSING_PLAYERS = [1, 8, 64];
const WARM_UP_RUNS = 10;
const RUNS = 200;
/** Each count of players is timed for at most this long, so a slow model or machine gets fewer runs. */
const MAX_TOTAL_MS = 3000;
const MAX_SAMPLE_POINTS = 4096;

/** Times all four AI AIMs on one tick's missing players, who are taken from `samplePoints` in turn. */
export function measureCost(
  twin: InlineTwin,
  samplePoints: SamplePoint[],
  ahead: number,
  nowMs: () => number = () => performance.now(),
): TickCost[] {
  const tickMs = 1000 / twin.format.layout.tickRate;
  const wanted = twin.format.columns.map(({ name }) => name);
  let next = 0;
  const timeTick = (players: number): number => {
    const missing = Array.from({ length: players }, () => samplePoints[next++ % samplePoints.length]!);
    const startMs = nowMs();
    twin.predict(twin.scenes(missing, { gaps: missing.map(() => ahead), wanted }));
    return nowMs() - startMs;
  };
  return MISSING_PLAYERS.map((missingPlayers) => {
    for (let run = 0; run < WARM_UP_RUNS; run++) timeTick(missingPlayers);
    const timesMs: number[] = [];
    while (timesMs.length < RUNS && sum(timesMs) < MAX_TOTAL_MS) timesMs.push(timeTick(missingPlayers));
    const medianMs = quantile(timesMs, 0.5, 'lower')!;
    const p99Ms = quantile(timesMs, 0.99, 'lower')!;
    return {
      missingPlayers,
      runs: timesMs.length,
      medianMs,
      p99Ms,
      medianShareOfTick: medianMs / tickMs,
      p99ShareOfTick: p99Ms / tickMs,
    };
  });
}

/** Measures on the match with the most players, where finding a player's neighbours costs most. */
export async function measureCostOnLargestMatch(
  recording: Recording,
  twin: InlineTwin,
  ahead: number,
  nowMs?: () => number,
): Promise<TickCost[]> {
  const [largest] = recording.matches.toSorted(
    (a, b) => b.players.length - a.players.length || b.rows - a.rows,
  );
  if (!largest) return [];
  const tracks = await loadTracks(recording, largest, twin);
  const samplePoints = tracks
    .flatMap((track) => samplePointsOf(track, tracks))
    .filter((_, at) => isSampled(at, MAX_SAMPLE_POINTS, largest.rows));
  return samplePoints.length > 0 ? measureCost(twin, samplePoints, ahead, nowMs) : [];
}
