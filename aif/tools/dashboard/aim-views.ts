import { type AimRates, ratesBetween } from '../../control/management/rates.js';
import type { RunStats } from '../../control/operations.js';
import type { AimView } from './protocol.js';

type StatsSnapshot = Pick<RunStats, 'atMs' | 'aims'>;

function stateOf({ state, status, isAnswering }: AimRates): AimView['state'] {
  if (!isAnswering && (state === 'running' || state === 'paused')) return 'silent';
  return state === 'running' && status === 'degraded' ? status : state;
}

/** Computes what each AIM did between two snapshots of the run's statistics, as the page shows it. */
export function viewAims(earlier: StatsSnapshot, later: StatsSnapshot): AimView[] {
  const seconds = Math.max(1, later.atMs - earlier.atMs) / 1000;
  return ratesBetween(earlier, later).map((rates, at) => {
    const [before, after] = [earlier, later].map(({ aims }) => aims[at]?.readings?.handling.sumMs);
    // After a restart the counter starts from 0 again, so the difference may be negative.
    const busyMs = before === undefined || after === undefined ? 0 : Math.max(0, after - before);
    return { ...rates, state: stateOf(rates), busyMsPerSecond: busyMs / seconds };
  });
}
