import type { Engine } from '../game/layout.generated.js';
import type { Changes } from '../messages/wire.generated.js';
import type { EngineRequest, GameStateEngine, Simulation, TickResult } from './game-state-engine.js';

export interface TickOutlets {
  ask(request: EngineRequest): void;
  publish(result: TickResult): void;
}

/** Drives a GSE by events: deadlines start ticks, and the engines' answers move them on, one request in flight. */
export class TickLoop {
  private dueTick = -1;
  private current: { simulation: Simulation<TickResult>; request: EngineRequest } | undefined;

  constructor(
    private readonly gse: GameStateEngine,
    private readonly outlets: TickOutlets,
  ) {}

  /** The deadline of this tick has come. */
  runUpTo(tick: number): void {
    this.dueTick = tick;
    if (!this.current) this.startNext();
  }

  /** An answer to anything but the open request, as one from before a restart would be, is ignored. */
  answer(engine: Engine, changes: Changes): void {
    if (!this.current) return;
    const { simulation, request } = this.current;
    if (
      engine !== request.engine ||
      changes.tick !== request.frame.tick ||
      changes.revision !== request.frame.revision
    )
      return;
    this.proceed(simulation, simulation.next(changes));
  }

  private startNext(): void {
    const tick = this.gse.latest.tick + 1;
    if (tick > this.dueTick) return;
    // Catching up comes before mending the past.
    const simulation = this.gse.advance({ mayRollBack: tick === this.dueTick });
    this.proceed(simulation, simulation.next());
  }

  private proceed(simulation: Simulation<TickResult>, step: IteratorResult<EngineRequest, TickResult>): void {
    if (step.done) {
      this.current = undefined;
      this.outlets.publish(step.value);
      this.startNext();
    } else {
      this.current = { simulation, request: step.value };
      this.outlets.ask(step.value);
    }
  }
}
