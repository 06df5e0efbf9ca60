import type { Engine } from '../../game/layout.generated.js';
import type { Changes } from '../../game/messages/wire.generated.js';
import type { EngineRequest, GameStateEngine, SimulationSteps, TickResult } from './game-state-engine.js';

export interface TickOutputs {
  sendRequest(request: EngineRequest): void;
  publish(result: TickResult): void;
}

/** A simulation that is paused at its next request. */
interface Job<Result> {
  simulation: SimulationSteps<Result>;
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
    private readonly outputs: TickOutputs,
  ) {}

  /** Simulates every tick up to this one, whose deadline has been reached. */
  runUpTo(tick: number): void {
    this.dueTick = tick;
    this.proceed();
  }

  /** Whether no tick and no rollback is under way or waiting. */
  get isIdle(): boolean {
    return !this.inFlight && !this.gse.isStale;
  }

  /** Resumes the simulation that is waiting. Any other answer, such as one from before a restart, is ignored. */
  receiveAnswer(engine: Engine, changes: Changes): void {
    const { inFlight } = this;
    if (engine !== inFlight?.engine) return;
    if (changes.tick !== inFlight.frame.tick || changes.revision !== inFlight.frame.revision) return;
    this.inFlight = undefined;
    if (this.tick)
      this.tick = resume(this.tick.simulation, changes, (result) => this.outputs.publish(result));
    else this.rollback = resume(this.rollback!.simulation, changes);
    this.proceed();
  }

  /** Sends the next request, if there is work and no request is in flight. */
  private proceed(): void {
    if (this.inFlight) return;
    if (this.gse.latest.tick < this.dueTick) this.tick ??= resume(this.gse.advance());
    else if (this.gse.isStale) this.rollback ??= resume(this.gse.rollBack());
    this.inFlight = (this.tick ?? this.rollback)?.request;
    if (this.inFlight) this.outputs.sendRequest(this.inFlight);
  }
}

function resume<Result>(
  simulation: SimulationSteps<Result>,
  answer?: Changes,
  onDone?: (result: Result) => void,
): Job<Result> | undefined {
  const step = answer ? simulation.next(answer) : simulation.next();
  if (!step.done) return { simulation, request: step.value };
  onDone?.(step.value);
  return undefined;
}
