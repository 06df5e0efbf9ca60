import type { Engine } from '../../game/layout.generated.js';
import type { Changes } from '../../game/messages/wire.generated.js';
import type { EngineRequest, GameStateEngine, Simulation, TickResult } from './game-state-engine.js';

export interface TickOutlets {
  ask(request: EngineRequest): void;
  publish(result: TickResult): void;
}

/** A simulation, stopped at its next request. */
interface Job<Result> {
  simulation: Simulation<Result>;
  request: EngineRequest;
}

/**
 * Drives a GSE by events, with one request in flight. A tick that is due always goes first, and a rollback uses
 * the time between ticks, so it can delay a tick by one request at most.
 */
export class TickLoop {
  private dueTick = -1;
  private tick: Job<TickResult> | undefined;
  private rollback: Job<void> | undefined;
  private inFlight: EngineRequest | undefined;

  constructor(
    private readonly gse: GameStateEngine,
    private readonly outlets: TickOutlets,
  ) {}

  /** The deadline of this tick has come, or had already. */
  runUpTo(tick: number): void {
    this.dueTick = tick;
    this.proceed();
  }

  /** Whether no tick and no rollback is under way or waiting. */
  get isIdle(): boolean {
    return !this.inFlight && !this.gse.isStale;
  }

  /** An answer to anything but the open request, as one from before a restart would be, is ignored. */
  answer(engine: Engine, changes: Changes): void {
    const { inFlight } = this;
    if (engine !== inFlight?.engine) return;
    if (changes.tick !== inFlight.frame.tick || changes.revision !== inFlight.frame.revision) return;
    this.inFlight = undefined;
    if (this.tick)
      this.tick = resume(this.tick.simulation, changes, (result) => this.outlets.publish(result));
    else this.rollback = resume(this.rollback!.simulation, changes);
    this.proceed();
  }

  /** Sends the next request, if there is work and none is open. */
  private proceed(): void {
    if (this.inFlight) return;
    if (this.gse.latest.tick < this.dueTick) this.tick ??= resume(this.gse.advance());
    else if (this.gse.isStale) this.rollback ??= resume(this.gse.rollBack());
    this.inFlight = (this.tick ?? this.rollback)?.request;
    if (this.inFlight) this.outlets.ask(this.inFlight);
  }
}

function resume<Result>(
  simulation: Simulation<Result>,
  answer?: Changes,
  onDone?: (result: Result) => void,
): Job<Result> | undefined {
  const step = answer ? simulation.next(answer) : simulation.next();
  if (!step.done) return { simulation, request: step.value };
  onDone?.(step.value);
  return undefined;
}
