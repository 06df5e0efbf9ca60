import { CONTROLLER_WORKER } from '../boundary.js';
import type { Supervisor } from '../supervision/supervisor.js';
import type { WorkerProcess } from '../supervision/worker-process.js';

/** Catches up on what a worker had to tell its earlier controller. */
async function rejoin(
  { quiescence, directives: director }: Supervisor,
  process: WorkerProcess,
): Promise<void> {
  const { isStarted, now, wantsFinish, isHalted, failures } = await process.peer.call('rejoin', null);
  if (!isStarted) return process.fail({ message: 'its controller went while it was starting' });
  if (now.step > quiescence.now.step) quiescence.now = now;
  for (const failure of failures) process.fail(failure);
  if (wantsFinish || isHalted) process.reports?.finish(null);
  director.tell(process).catch(() => undefined);
}

/** Goes on with a run whose workers an earlier controller left, in these incarnations. Those that are gone restart. */
export async function takeOver(
  supervisor: Supervisor,
  incarnations: Map<string, number>,
  term: number,
): Promise<boolean> {
  const { registry, quiescence } = supervisor;
  const own = registry.slot(CONTROLLER_WORKER);
  const others = registry.slots.filter((slot) => slot !== own);
  supervisor.phase = 'running';
  quiescence.isHeld = true;
  for (const slot of others)
    supervisor.install(slot, registry.adopt(slot, incarnations.get(slot.name)!, term));
  const relaunching = supervisor.relaunch(own);
  for (const slot of others)
    supervisor.writeOff(
      slot,
      slot.aims.filter(({ end }) => end),
      'stopped',
    );
  supervisor.startWatchdog();
  // A worker of a user's own need not know the call, and one that is frozen fails its liveness check.
  await Promise.allSettled(others.map(({ process }) => rejoin(supervisor, process)));
  const isRunning = await relaunching;
  quiescence.isHeld = false;
  supervisor.watch();
  return isRunning;
}
