import { CONTROLLER_WORKER } from '../boundary.js';
import type { Supervisor } from '../supervision/supervisor.js';
import type { WorkerProcess } from '../supervision/worker-process.js';

/** Catches up on what a worker reported while there was no controller. */
async function rejoin({ quiescence, directives }: Supervisor, process: WorkerProcess): Promise<void> {
  const { isStarted, now, wantsFinish, isHalted, failures } = await process.peer.call('rejoin', null);
  if (!isStarted) return process.fail({ message: 'its controller went while it was starting' });
  if (now.step > quiescence.now.step) quiescence.now = now;
  for (const failure of failures) process.fail(failure);
  if (wantsFinish || isHalted) process.reports?.finish(null);
  directives.sendTo(process).catch(() => undefined);
}

/**
 * Continues a run whose workers an earlier controller left running, in these incarnations. Workers that have
 * gone are restarted.
 */
export async function takeOver(
  supervisor: Supervisor,
  incarnations: Map<string, number>,
  term: number,
): Promise<boolean> {
  const { registry, quiescence } = supervisor;
  const controllerSlot = registry.slot(CONTROLLER_WORKER);
  const workerSlots = registry.slots.filter((slot) => slot !== controllerSlot);
  supervisor.phase = 'running';
  quiescence.isSuspended = true;
  for (const slot of workerSlots)
    supervisor.makeLive(slot, registry.adopt(slot, incarnations.get(slot.name)!, term));
  const relaunching = supervisor.relaunch(controllerSlot);
  for (const slot of workerSlots) {
    const ended = slot.aims.filter(({ end }) => end);
    supervisor.markEnded(slot, ended, 'stopped');
  }
  supervisor.startWatchdog();
  // Errors are ignored: a user's own worker need not implement the call, and a frozen one fails its liveness
  // check.
  await Promise.allSettled(workerSlots.map(({ process }) => rejoin(supervisor, process)));
  const isRunning = await relaunching;
  quiescence.isSuspended = false;
  supervisor.requestFreshReports();
  return isRunning;
}
