import type { SwapCut, SwapStep } from '../../execution/protocol.js';
import type { AimNode } from '../../metadata/graph.js';
import { InputError, isInputError, messageOf, RunError } from '../../platform/errors.js';
import type { SerialQueue } from '../../platform/serial-queue.js';
import { withTimeout } from '../../platform/timeout.js';
import { EXIT_GRACE_MS, type Supervisor } from '../supervision/supervisor.js';
import type { WorkerProcess } from '../supervision/worker-process.js';
import type { AimRecord } from '../supervision/worker-slot.js';

export interface SwapResult {
  aims: { name: string; implementation: string; pid: number; keptState: boolean }[];
  /** For how long the AIMs handled nothing. */
  heldMs: number;
}

export interface SwapContext {
  supervisor: Supervisor;
  /** Rises with each swap of a run. */
  id: number;
  withSnapshot: boolean;
  /** Keeps pauses and stops out of the moment of the change. */
  enqueue: SerialQueue;
  /** Aborted when the run begins to end, or the swap is called off. */
  ending: AbortSignal;
  /** Called when there is no way back, before anything of a new instance's gets out. */
  onDecided: () => void;
}

/** Brings a worker with no AIM to the point at which it can take one. */
export async function readyCandidate(supervisor: Supervisor, process: WorkerProcess): Promise<void> {
  await process.ready;
  await process.peer.call('connect', null);
  await supervisor.begin(process, 'candidate');
}

/** One AIM's part in a swap. An AIM with a worker to itself gets a new one; any other is replaced within its own. */
class Change {
  readonly from: WorkerProcess;
  readonly to: WorkerProcess;
  keptState = false;

  private readonly step: SwapStep;
  private cutAt: SwapCut | undefined;

  constructor(
    readonly aim: AimRecord,
    readonly node: AimNode,
    private readonly context: SwapContext,
  ) {
    this.step = { id: context.id, aim: node.name };
    this.from = aim.slot.process;
    this.to = aim.slot.aims.length > 1 ? this.from : context.supervisor.registry.launchCandidate(aim, node);
  }

  get isIntact(): boolean {
    const isLeaving = this.aim.end !== undefined || this.context.supervisor.isRetiring(this.aim);
    return !isLeaving && this.from.state === 'running' && this.to.state !== 'down';
  }

  async prepare(): Promise<void> {
    const { supervisor } = this.context;
    if (this.to !== this.from) await readyCandidate(supervisor, this.to);
    await this.to.peer.call('prepare', {
      ...this.step,
      plan: supervisor.registry.planAim(this.aim, this.node),
    });
  }

  async listen(): Promise<void> {
    await this.context.supervisor.directives.tell(this.to);
    await this.to.peer.call('listen', this.step);
  }

  async cut(): Promise<void> {
    this.cutAt = await this.from.peer.call('cut', { ...this.step, withSnapshot: this.context.withSnapshot });
  }

  async adopt(): Promise<void> {
    const { supervisor } = this.context;
    const { handoverBytes, firstPiece } = this.cutAt!;
    let piece = firstPiece;
    for (let offset = piece.length; offset < handoverBytes; offset += piece.length) {
      await this.to.peer.call('writeHandover', { ...this.step, piece });
      piece = await this.from.peer.call('readHandover', { ...this.step, offset });
    }
    this.keptState = await this.to.peer.call('adopt', {
      ...this.step,
      now: supervisor.quiescence.now,
      lastPiece: piece,
    });
  }

  /** There is no way back from here: a failure is that of a live AIM, which restarts from the cut. */
  async commit(): Promise<void> {
    const { aim, from, to, context } = this;
    Object.assign(aim, {
      node: this.node,
      checkpoint: this.cutAt!.checkpoint,
      swaps: aim.swaps + 1,
      isDegraded: false,
    });
    if (to !== from) {
      from.reports = undefined;
      to.state = 'running';
      context.supervisor.install(aim.slot, to);
    }
    await context.supervisor.registry.options.deployment?.stateStore.save();
    await to.peer.call('settle', { ...this.step, stands: true });
    to.peer.call('forget', context.supervisor.registry.gone).catch(() => undefined);
  }

  async dismiss(): Promise<void> {
    const { stopMs } = this.context.supervisor.timeouts;
    const dismissal = this.from.peer.call('dismiss', { ...this.step, limitMs: stopMs });
    await withTimeout(stopMs, Promise.allSettled([dismissal]));
    if (this.to !== this.from) await this.from.kill(EXIT_GRACE_MS);
  }

  /** It does not wait for the old worker, which may be the one that is stuck. */
  async callOff(): Promise<void> {
    this.from.peer.call('settle', { ...this.step, stands: false }).catch(() => undefined);
    if (this.to !== this.from) await this.to.kill();
  }
}

/** A handler that waits for room cannot end once its reader has been cut, so producers are cut first. */
function producersFirst(changes: Change[], { registry }: Supervisor): Change[] {
  const [seen, ordered] = [new Set<string>(), [] as Change[]];
  const visit = (name: string): void => {
    if (seen.has(name)) return;
    seen.add(name);
    for (const { from, to, isLossless } of registry.options.links)
      if (isLossless && to.aim === name) visit(from.aim);
    ordered.push(...changes.filter(({ node }) => node.name === name));
  };
  for (const { node } of changes) visit(node.name);
  return ordered;
}

/**
 * Replaces running AIMs, all or none. The new instances set up and subscribe while the old ones work. Each old one
 * then stops between two events and hands over its state, its queues and its place on every link. Only when every
 * new one has started on that does anything of theirs get out. Neighbours take no part, and notice only a pause.
 */
export async function swapAims(
  replacements: Map<AimRecord, AimNode>,
  context: SwapContext,
): Promise<SwapResult> {
  const { supervisor, ending } = context;
  const { startMs, stopMs } = supervisor.timeouts;
  ending.throwIfAborted();
  const changes = [...replacements].map(([aim, node]) => new Change(aim, node, context));

  const attempt = async (change: Change, step: 'prepare' | 'listen' | 'cut' | 'adopt'): Promise<void> => {
    const limitMs = step === 'prepare' ? startMs : stopMs;
    const late = step === 'cut' ? 'its handler did not end within' : 'it was not ready after';
    const outcome = await withTimeout(
      limitMs,
      change[step]().then(
        () => true as const,
        (error: unknown) => ({ error }),
      ),
      ending,
    );
    ending.throwIfAborted();
    if (outcome === true) return;
    const cause = outcome ? outcome.error : new Error(`${late} ${limitMs / 1000} s`);
    const { name } = change.node;
    const what =
      step === 'cut'
        ? `${name} could not be stopped between two messages`
        : `the new ${name} failed to start`;
    throw new (isInputError(cause) ? InputError : RunError)(
      `${what}: ${messageOf(cause)}\nNothing was swapped.`,
      { cause },
    );
  };

  const changeOver = async (): Promise<number> => {
    // No report counts towards quiet meanwhile, so a stepped clock stands still and the run does not complete.
    supervisor.quiescence.isHeld = true;
    try {
      await Promise.all(changes.map((each) => attempt(each, 'listen')));
      const cutAtMs = performance.now();
      for (const each of producersFirst(changes, supervisor)) await attempt(each, 'cut');
      await Promise.all(changes.map((each) => attempt(each, 'adopt')));

      const broken = changes.find(({ isIntact }) => !isIntact);
      if (broken) throw new RunError(`${broken.node.name} ended during the swap.\nNothing was swapped.`);
      context.onDecided();
      await withTimeout(stopMs, Promise.allSettled(changes.map((each) => each.commit())));
      return performance.now() - cutAtMs;
    } finally {
      supervisor.quiescence.isHeld = false;
      supervisor.watch();
    }
  };

  let heldMs: number;
  try {
    await Promise.all(changes.map((each) => attempt(each, 'prepare')));
    heldMs = await context.enqueue(changeOver);
  } catch (error) {
    await Promise.all(changes.map((each) => each.callOff()));
    throw error;
  }
  await Promise.all(changes.map((each) => each.dismiss()));
  const aims = changes.map(({ node: { name, implementation = name }, to, keptState }) => {
    return { name, implementation, pid: to.pid, keptState };
  });
  return { aims, heldMs };
}
