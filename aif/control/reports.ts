import type { ProcessUsage } from '../execution/launchers/process-usage.js';
import type { AimReadings } from '../execution/runner/readings.js';
import { withTimeout } from '../platform/timeout.js';
import type { Supervisor } from './supervision/supervisor.js';
import type { AimRecord } from './supervision/worker-slot.js';

export interface AimReport {
  name: string;
  pid: number;
  /** The machine of a remote worker, where its process id holds. */
  host?: string;
  restarts: number;
  /** Messages meant for this AIM that it never handled. */
  dropped: number;
  /** As MPAI has it. `degraded` while it misses its deadline, and `dead` once it has failed or been stopped for good. */
  status: 'alive' | 'degraded' | 'dead';
  state: 'starting' | 'running' | 'paused' | 'restarting' | 'stopped' | 'failed';
  implementation: string;
  swaps: number;
}

/** `readings` is absent if its worker is down or did not answer. AIMs in one process share its `usage`. */
export interface AimStats extends AimReport {
  readings?: Omit<AimReadings, 'name'>;
  usage?: ProcessUsage;
}

/** A frozen worker must not freeze whoever is watching it. */
const READ_TIMEOUT_MS = 1000;

function stateOf(
  { end, node, slot }: AimRecord,
  { phase, directives: director }: Supervisor,
): AimReport['state'] {
  if (end) return end;
  if (phase === 'stopping' && slot.process?.state !== 'running') return 'stopped';
  if (phase === 'starting') return 'starting';
  if (slot.process.state !== 'running') return 'restarting';
  return director.isPaused || director.paused.has(node.name) ? 'paused' : 'running';
}

export function reportOn(aim: AimRecord, supervisor: Supervisor): AimReport {
  const { node, slot, end } = aim;
  // While the run goes on, what a live AIM has not read yet is only waiting.
  const unread = end || supervisor.phase === 'stopping' ? supervisor.quiescence.undeliveredTo(node.name) : 0;
  return {
    name: node.name,
    pid: slot.process?.pid ?? 0,
    ...(slot.process?.host !== undefined && { host: slot.process.host }),
    restarts: slot.restarts,
    dropped: aim.droppedEarlier + aim.dropped + unread,
    status: end ? 'dead' : aim.isDegraded ? 'degraded' : 'alive',
    state: stateOf(aim, supervisor),
    implementation: node.implementation ?? node.name,
    swaps: aim.swaps,
  };
}

export async function gatherStats(supervisor: Supervisor): Promise<AimStats[]> {
  const { aims, running } = supervisor.registry;
  const answers = running.map(({ peer }) =>
    withTimeout(READ_TIMEOUT_MS, peer.call('read', null)).catch(() => undefined),
  );
  const readings = new Map(
    (await Promise.all(answers)).flatMap((all) => all ?? []).map(({ name, ...rest }) => [name, rest]),
  );
  return aims.map((aim) => {
    const report = reportOn(aim, supervisor);
    if (aim.end) return report;
    const own = readings.get(report.name);
    // The report's count is that of the last heartbeat.
    const dropped = own
      ? own.inputs.reduce((sum, port) => sum + port.dropped, aim.droppedEarlier)
      : report.dropped;
    return { ...report, dropped, readings: own, usage: aim.slot.process?.usage };
  });
}
