import { setMaxListeners } from 'node:events';
import { selectAims } from '../metadata/select-aims.js';
import { messageOf, RunError } from '../platform/errors.js';
import { createSerialQueue } from '../platform/serial-queue.js';
import { createEchoTap, findPorts } from './echo.js';
import type { Echo, EchoRequest, Replacement, Session, ShadowRequest } from './operations.js';
import { type AimReport, createAimReport } from './reports.js';
import type { Supervisor } from './supervision/supervisor.js';
import type { WorkerProcess } from './supervision/worker-process.js';
import type { AimRecord } from './supervision/worker-slot.js';
import { describeSettings, planReplacements, rememberUnusedValues } from './swap/replacements.js';
import { Shadow, type ShadowReport } from './swap/shadow.js';
import { swapAims, type SwapResult } from './swap/swap.js';

/** How long an echo or a shadow that is stopped may take to catch up. */
const CATCH_UP_MS = 1000;

/**
 * Carries out operators' requests on a running workflow, and serialises those that would interfere with each
 * other.
 */
export class OperationHandler {
  /** Serialises pauses, stops, new taps and the moment at which a swap switches over. */
  private readonly enqueue = createSerialQueue();
  /** Serialises whole swaps, whose slow preparation must not delay the other requests. */
  private readonly enqueueSwap = createSerialQueue();
  /** For each echo and shadow, the function that ends it. */
  private readonly sessions = new Set<() => Promise<unknown>>();
  private readonly ending = new AbortController();
  private lastSwapId = 0;
  private unfinishedSwaps = 0;

  constructor(
    private readonly supervisor: Supervisor,
    private readonly log: (message: string) => void,
  ) {}

  setPaused(isPaused: boolean): Promise<void> {
    return this.enqueue(async () => {
      this.ending.signal.throwIfAborted();
      const { directives, registry } = this.supervisor;
      await this.applyPause(registry.aims, isPaused, (value) => directives.setPaused(value));
      this.log(isPaused ? 'Paused.' : 'Resumed.');
      if (!isPaused) this.supervisor.requestFreshReports();
    });
  }

  setAimPaused(pattern: string, isPaused: boolean): Promise<AimReport[]> {
    return this.enqueue(async () => {
      const { directives } = this.supervisor;
      const aims = this.selectLive(pattern);
      const names = aims.map(({ node }) => node.name);
      if (!isPaused && directives.isPaused)
        throw new RunError('the whole workflow is paused. Resume it first.');
      // A refused pause is undone, and that must not resume AIMs that were paused before.
      const changed = names.filter((name) => directives.isAimPaused(name) !== isPaused);
      await this.applyPause(aims, isPaused, (value) => directives.setAimsPaused(changed, value));
      this.log(`${isPaused ? 'Paused' : 'Resumed'} ${names.join(', ')}.`);
      return this.reportsOn(pattern);
    });
  }

  stopAim(pattern: string): Promise<AimReport[]> {
    return this.enqueue(async () => {
      const aims = this.selectLive(pattern);
      await Promise.all(aims.map((aim) => this.supervisor.retire(aim)));
      this.log(`Stopped ${aims.map(({ node }) => node.name).join(', ')}.`);
      return this.reportsOn(pattern);
    });
  }

  async swap(replacement: Replacement, signal?: AbortSignal): Promise<SwapResult> {
    const cancellation = new AbortController();
    const cancel = (): void =>
      cancellation.abort(new RunError('the swap was called off.\nNothing was swapped.'));
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    const ending = AbortSignal.any([this.ending.signal, cancellation.signal]);
    // Each AIM of the swap adds a listener, which could pass the limit at which Node warns.
    setMaxListeners(0, ending);
    if (this.unfinishedSwaps > 0) this.log('A swap waits for the one before it.');
    this.unfinishedSwaps++;
    try {
      return await this.enqueueSwap(() => this.swapNow(replacement, ending));
    } catch (error) {
      this.log(`A swap failed: ${messageOf(error).replaceAll('\n', ' ')}`);
      throw error;
    } finally {
      this.unfinishedSwaps--;
      signal?.removeEventListener('abort', cancel);
    }
  }

  async shadow(
    request: ShadowRequest,
    onReport?: (reports: ShadowReport[]) => void,
  ): Promise<Session<ShadowReport[]>> {
    const { supervisor } = this;
    const replacements = await planReplacements(
      this.selectLive(request.aim ?? '*'),
      request,
      supervisor.registry,
    );
    const removeCandidates = await supervisor.directives.addCandidates([...replacements.values()]);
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
    // When one candidate ends, as by failing, they all do.
    const ended = Promise.race(shadows.map((shadow) => shadow.ended)).then(end);
    void ended.then(() => this.sessions.delete(end)).then(removeCandidates);
    try {
      await Promise.all(shadows.map((shadow) => shadow.start(this.enqueue)));
    } catch (error) {
      await end();
      throw error;
    }
    const workers = (): WorkerProcess[] => [...replacements.keys()].map(({ slot }) => slot.process);
    return { ended, stop: () => supervisor.directives.drainTaps(workers(), CATCH_UP_MS).then(end) };
  }

  async echo(request: EchoRequest, listener: (echo: Echo) => void | Promise<void>): Promise<Session<void>> {
    const { registry, directives } = this.supervisor;
    const ports = findPorts(
      request,
      registry.slots.flatMap((slot) => slot.remaining.map(({ node }) => node)),
    );
    const guardedListener = async (echo: Echo): Promise<void> => {
      try {
        await listener(echo);
      } catch (error) {
        this.log(`The listener to ${request.port} failed: ${messageOf(error)}`);
      }
    };
    const removeTaps = await this.enqueue(() => {
      this.ending.signal.throwIfAborted();
      return Promise.all(ports.map((port) => directives.addTap(...createEchoTap(port, guardedListener))));
    });
    let onEnded!: () => void;
    const ended = new Promise<void>((resolve) => (onEnded = resolve));
    const end = async (): Promise<void> => {
      this.sessions.delete(end);
      await Promise.all(removeTaps.map((removeTap) => removeTap()));
      onEnded();
    };
    this.sessions.add(end);
    return { ended, stop: () => directives.drainTaps(registry.running, CATCH_UP_MS).then(end) };
  }

  /**
   * Call when the run begins to end. It cancels swaps, and resolves when no request is in progress. Echoes
   * and shadows continue.
   */
  async stopAccepting(): Promise<void> {
    this.ending.abort(new RunError('the run is ending'));
    await this.enqueueSwap(() => this.enqueue(() => Promise.resolve()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions].map((end) => end()));
  }

  private async swapNow(replacement: Replacement, signal: AbortSignal): Promise<SwapResult> {
    const { supervisor, enqueue } = this;
    const selected = this.selectLive(replacement.aim ?? '*');
    const replacements = await planReplacements(selected, replacement, supervisor.registry);
    const down = [...replacements.keys()].find(({ slot }) => slot.process.state !== 'running');
    if (down) throw new RunError(`${down.node.name} is being restarted. Try again when it runs.`);
    const onDecided = (): void => {
      rememberUnusedValues(selected, replacement);
      for (const { name, implementation = name } of replacements.values())
        this.log(`Swapped ${name} for ${implementation}.`);
      for (const line of describeSettings(replacement, [...replacements.values()])) this.log(line);
    };
    const withSnapshot = !replacement.isFresh;
    const context = { supervisor, enqueue, id: ++this.lastSwapId, withSnapshot, signal, onDecided };
    const removeCandidates = await supervisor.directives.addCandidates([...replacements.values()]);
    return swapAims(replacements, context).finally(removeCandidates);
  }

  /** A user's own worker need not support pausing. If one refuses, the whole pause is undone. */
  private async applyPause(
    aims: AimRecord[],
    isPaused: boolean,
    set: (isPaused: boolean) => Promise<WorkerProcess[]>,
  ): Promise<void> {
    const refusing = await set(isPaused);
    const unpausable = aims.find(({ slot }) => refusing.includes(slot.process));
    if (!unpausable || !isPaused) return;
    await set(false);
    throw new RunError(`${unpausable.node.name} is a worker of its own that cannot be paused.`);
  }

  private reportsOn(pattern: string): AimReport[] {
    return this.select(pattern).map((aim) => createAimReport(aim, this.supervisor));
  }

  private select(pattern: string): AimRecord[] {
    const { aims } = this.supervisor.registry;
    const named = aims.map((aim) => ({ name: aim.node.name, aim }));
    return selectAims(pattern, named).map(({ aim }) => aim);
  }

  private selectLive(pattern: string): AimRecord[] {
    this.ending.signal.throwIfAborted();
    const live = this.select(pattern).filter(({ end }) => !end);
    if (live.length === 0) throw new RunError(`${pattern} has ended for good.`);
    return live;
  }
}
