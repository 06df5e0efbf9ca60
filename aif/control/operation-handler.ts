import { setMaxListeners } from 'node:events';
import { selectAims } from '../metadata/select-aims.js';
import { messageOf, RunError } from '../platform/errors.js';
import { createSerialQueue } from '../platform/serial-queue.js';
import { echoTo, findPorts } from './echo.js';
import type { Echo, EchoRequest, Replacement, Session, ShadowRequest } from './operations.js';
import { type AimReport, reportOn } from './reports.js';
import type { Supervisor } from './supervision/supervisor.js';
import type { WorkerProcess } from './supervision/worker-process.js';
import type { AimRecord } from './supervision/worker-slot.js';
import { describeSettings, keepForLater, planReplacements } from './swap/replacements.js';
import { Shadow, type ShadowReport } from './swap/shadow.js';
import { swapAims, type SwapResult } from './swap/swap.js';

/** How long an echo or a shadow that is stopped may take to catch up. */
const CATCH_UP_MS = 1000;

/** Carries out operators' requests on a run that is under way, and keeps them out of each other's way. */
export class OperationHandler {
  private readonly enqueue = createSerialQueue();
  private readonly enqueueSwap = createSerialQueue();
  private readonly sessions = new Set<() => Promise<unknown>>();
  private readonly ending = new AbortController();
  private swaps = 0;
  private unfinishedSwaps = 0;

  constructor(
    private readonly supervisor: Supervisor,
    private readonly log: (message: string) => void,
  ) {}

  setPaused(isPaused: boolean): Promise<void> {
    return this.enqueue(async () => {
      this.ending.signal.throwIfAborted();
      const { directives: director, registry } = this.supervisor;
      await this.direct(registry.aims, isPaused, (value) => director.setPaused(value));
      this.log(isPaused ? 'Paused.' : 'Resumed.');
      if (!isPaused) this.supervisor.watch();
    });
  }

  setAimPaused(pattern: string, isPaused: boolean): Promise<AimReport[]> {
    return this.enqueue(async () => {
      const { directives: director } = this.supervisor;
      const aims = this.selectLiving(pattern);
      const names = aims.map(({ node }) => node.name);
      if (!isPaused && director.isPaused)
        throw new RunError('the whole workflow is paused. Resume it first.');
      // A pause that is refused is taken back, and must not take earlier ones with it.
      const changed = names.filter((name) => director.isAimPaused(name) !== isPaused);
      await this.direct(aims, isPaused, (value) => director.setAimsPaused(changed, value));
      this.log(`${isPaused ? 'Paused' : 'Resumed'} ${names.join(', ')}.`);
      return this.status(pattern);
    });
  }

  stopAim(pattern: string): Promise<AimReport[]> {
    return this.enqueue(async () => {
      const aims = this.selectLiving(pattern);
      await Promise.all(aims.map((aim) => this.supervisor.retire(aim)));
      this.log(`Stopped ${aims.map(({ node }) => node.name).join(', ')}.`);
      return this.status(pattern);
    });
  }

  async swap(replacement: Replacement, signal?: AbortSignal): Promise<SwapResult> {
    const stop = new AbortController();
    const callOff = (): void => stop.abort(new RunError('the swap was called off.\nNothing was swapped.'));
    if (signal?.aborted) callOff();
    signal?.addEventListener('abort', callOff);
    const ending = AbortSignal.any([this.ending.signal, stop.signal]);
    // Each AIM of a swap listens.
    setMaxListeners(0, ending);
    if (this.unfinishedSwaps++ > 0) this.log('A swap waits for the one before it.');
    try {
      return await this.enqueueSwap(() => this.swapNow(replacement, ending));
    } catch (error) {
      this.log(`A swap failed: ${messageOf(error).replaceAll('\n', ' ')}`);
      throw error;
    } finally {
      this.unfinishedSwaps--;
      signal?.removeEventListener('abort', callOff);
    }
  }

  async shadow(
    request: ShadowRequest,
    onReport?: (reports: ShadowReport[]) => void,
  ): Promise<Session<ShadowReport[]>> {
    const { supervisor } = this;
    const replacements = await planReplacements(
      this.selectLiving(request.aim ?? '*'),
      request,
      supervisor.registry,
    );
    this.ending.signal.throwIfAborted();
    const shadows: Shadow[] = [...replacements].map(([aim, node]) => {
      return new Shadow(aim, node, supervisor, {
        withSnapshot: !request.isFresh,
        tolerance: request.tolerance ?? 0,
        onReport: () => onReport?.(shadows.map(({ report }) => report)),
      });
    });
    const end = (): Promise<ShadowReport[]> => Promise.all(shadows.map((shadow) => shadow.end()));
    this.sessions.add(end);
    const ended = Promise.race(shadows.map((shadow) => shadow.ended)).then(end);
    void ended.then(() => this.sessions.delete(end));
    try {
      await Promise.all(shadows.map((shadow) => shadow.start(this.enqueue)));
    } catch (error) {
      await end();
      throw error;
    }
    const workers = (): WorkerProcess[] => [...replacements.keys()].map(({ slot }) => slot.process);
    return { ended, stop: () => supervisor.drainTaps(workers(), CATCH_UP_MS).then(end) };
  }

  async echo(request: EchoRequest, listener: (echo: Echo) => void | Promise<void>): Promise<Session<void>> {
    const { supervisor } = this;
    const { registry, directives: director } = supervisor;
    const ports = findPorts(
      request,
      registry.slots.flatMap((slot) => slot.remaining.map(({ node }) => node)),
    );
    const guarded = async (echo: Echo): Promise<void> => {
      try {
        await listener(echo);
      } catch (error) {
        this.log(`The listener to ${request.port} failed: ${messageOf(error)}`);
      }
    };
    const untaps = await this.enqueue(() => {
      this.ending.signal.throwIfAborted();
      const taps = ports.map((port) => {
        const { aim, spec, isInput } = port;
        return director.addTap({ aim, port: { name: spec.name, isInput } }, echoTo(port, guarded));
      });
      return Promise.all(taps);
    });
    let onEnded!: () => void;
    const ended = new Promise<void>((resolve) => (onEnded = resolve));
    const end = async (): Promise<void> => {
      this.sessions.delete(end);
      await Promise.all(untaps.map((untap) => untap()));
      onEnded();
    };
    this.sessions.add(end);
    return { ended, stop: () => supervisor.drainTaps(registry.running, CATCH_UP_MS).then(end) };
  }

  /** The run is ending: calls swaps off, and resolves when no request is under way. Sessions go on. */
  async refuseMore(): Promise<void> {
    this.ending.abort(new RunError('the run is ending'));
    await this.enqueueSwap(() => this.enqueue(() => Promise.resolve()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions].map((end) => end()));
  }

  private async swapNow(replacement: Replacement, ending: AbortSignal): Promise<SwapResult> {
    const { supervisor, enqueue } = this;
    const meant = this.selectLiving(replacement.aim ?? '*');
    const replacements = await planReplacements(meant, replacement, supervisor.registry);
    const down = [...replacements.keys()].find(({ slot }) => slot.process.state !== 'running');
    if (down) throw new RunError(`${down.node.name} is being restarted. Try again when it runs.`);
    const onDecided = (): void => {
      keepForLater(meant, replacement);
      for (const { name, implementation = name } of replacements.values())
        this.log(`Swapped ${name} for ${implementation}.`);
      for (const line of describeSettings(replacement, [...replacements.values()])) this.log(line);
    };
    const withSnapshot = !replacement.isFresh;
    return swapAims(replacements, { supervisor, enqueue, id: ++this.swaps, withSnapshot, ending, onDecided });
  }

  /** A worker of a user's own need not know how to pause. Then nothing is paused. */
  private async direct(
    aims: AimRecord[],
    isPaused: boolean,
    set: (isPaused: boolean) => Promise<WorkerProcess[]>,
  ): Promise<void> {
    const refusing = await set(isPaused);
    const deaf = aims.find(({ slot }) => refusing.includes(slot.process));
    if (!deaf || !isPaused) return;
    await set(false);
    throw new RunError(`${deaf.node.name} is a worker of its own that cannot be paused.`);
  }

  private status(pattern: string): AimReport[] {
    return this.select(pattern).map((aim) => reportOn(aim, this.supervisor));
  }

  private select(pattern: string): AimRecord[] {
    const { aims } = this.supervisor.registry;
    return selectAims(
      pattern,
      aims.map((aim) => ({ name: aim.node.name, aim })),
    ).map(({ aim }) => aim);
  }

  private selectLiving(pattern: string): AimRecord[] {
    this.ending.signal.throwIfAborted();
    const living = this.select(pattern).filter(({ end }) => !end);
    if (living.length === 0) throw new RunError(`${pattern} has ended for good.`);
    return living;
  }
}
