// What happens when a worker fails: it is restarted after a back-off, the run goes on without it, or the run fails.
import type { Failure } from '../../execution/protocol.js';
import { decideRecovery } from './restart-policy.js';
import type { Supervisor, SupervisorEvents } from './supervisor.js';
import type { AimRecord, WorkerSlot } from './worker-slot.js';

/** A worker that has run for this long starts again from the shortest back-off, however often it failed before. */
const STABLE_AFTER_MS = 5000;

/** The AIM that threw, or all of the worker's AIMs if the worker itself failed or had not started. */
function affectedAims({ remaining, process }: WorkerSlot, failure: Failure): AimRecord[] {
  // A worker in another language may send null for an absent field.
  if (failure.aim === undefined || failure.aim === null || process.state !== 'running') return remaining;
  return remaining.filter(({ node }) => node.name === failure.aim);
}

/** Applies the restart policy to failed workers, and restarts them from their AIMs' checkpoints. */
export class WorkerRestarter {
  private readonly backOffTimers = new Set<NodeJS.Timeout>();

  constructor(
    private readonly supervisor: Supervisor,
    private readonly events: Pick<SupervisorEvents, 'onWarning' | 'onFatal'>,
  ) {}

  onFailure(slot: WorkerSlot, failure: Failure): void {
    const { supervisor, events } = this;
    const { process, restarts, restartLimit } = slot;
    const affected = affectedAims(slot, failure);
    if (affected.length === 0) return;
    const names = affected.map(({ node }) => node.name);
    // An AIM that fails while it is being stopped is not restarted, and does not fail the run.
    const lost = affected.filter((aim) => !supervisor.isRetiring(aim)).map(({ node }) => node);
    if (performance.now() - process.runningSinceMs > STABLE_AFTER_MS) slot.recentRestarts = 0;
    const recovery = decideRecovery({
      phase: supervisor.phase,
      restarts,
      recentRestarts: slot.recentRestarts,
      restartLimit: lost.length > 0 ? restartLimit : 0,
      lost,
    });
    const verb = supervisor.phase === 'starting' ? 'failed to start' : 'failed';
    const message = `${failure.aim ?? names.join(', ')} ${verb}: ${failure.message}`;
    switch (recovery.action) {
      case 'restart':
        events.onWarning(`${message}\nRestarting it (${restarts + 1} of ${restartLimit}).`);
        void process.kill(0, new Error(message));
        supervisor.announceDownAims();
        supervisor.quiescence.reset(slot.name);
        this.scheduleRestart(slot, recovery.delayMs);
        break;
      case 'continue':
        events.onWarning(`${message}\nThe run goes on without it.`);
        supervisor.markStarted(names);
        supervisor.markEnded(slot, affected, 'failed');
        break;
      case 'fail':
        events.onFatal({ ...failure, message });
        supervisor.markEnded(slot, affected, 'failed');
    }
  }

  cancelPendingRestarts(): void {
    this.backOffTimers.forEach(clearTimeout);
  }

  private scheduleRestart(slot: WorkerSlot, delayMs: number): void {
    const timer = setTimeout(() => {
      this.backOffTimers.delete(timer);
      void this.restart(slot);
    }, delayMs);
    this.backOffTimers.add(timer);
  }

  private async restart(slot: WorkerSlot): Promise<void> {
    const { supervisor } = this;
    await slot.process.kill();
    await supervisor.registry.options.deployment?.stateStore.loadCheckpoints(slot);
    if (supervisor.phase !== 'running' || slot.remaining.length === 0) return;
    slot.restarts++;
    slot.recentRestarts++;
    for (const aim of slot.remaining) {
      aim.droppedEarlier += aim.dropped;
      aim.dropped = 0;
      aim.isDegraded = false;
    }
    await supervisor.relaunch(slot);
  }
}
