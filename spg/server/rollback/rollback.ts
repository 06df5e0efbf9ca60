import type { Engine } from '../../game/layout.generated.js';
import { revisionOf } from '../../game/messages/revision.js';
import type { EditLog } from '../../game/messages/row-changes.js';
import type { Column, Frame, Revision } from '../../game/messages/wire.generated.js';
import { MAX_ROLLBACK_TICKS } from '../../game/timeline.js';
import type { EngineRun } from './rerun-engine.js';
import { RollbackBudget, type RollbackBudgetState } from './rollback-budget.js';

/** What a tick was simulated with, apart from its inputs. It is stored so that a rollback never needs the twin. */
export interface TickConditions {
  stateCorrection?: Column[];
  /** By player, how many ticks back lag compensation judges their shots. */
  lags?: ReadonlyMap<number, number>;
}

export interface SimulatedTick extends TickConditions {
  frame: Frame;
  /** Each engine's run, from which a partial rollback starts. A snapshot leaves them out. */
  runs?: Partial<Record<Engine, EngineRun>>;
}

export interface RollbackOptions {
  /** How many ticks late an input may be and still be applied. */
  rollbackTicks: number;
  /** How many ticks the input buffer holds an input that arrives on time. */
  bufferTicks?: number;
  /** How many frames are kept from before the confirmed one, for the twin to read. */
  historyTicks: number;
}

/** Its keys are part of the GSE's stored snapshot. */
export interface RollbackState {
  recent: SimulatedTick[];
  revision: number;
  staleFrom: number;
  /** The first release did not store them. */
  unpublished?: Revision[];
  /** The state of the rollback budget. */
  lateness?: RollbackBudgetState;
}

/** It exceeds the number of rollbacks that an earlier instance can have begun since its last known revision. */
const REVISIONS_SKIPPED = 100;

/**
 * The server's rollback. It keeps the ticks that late input may still change, and simulates them again from the
 * earliest such input. Each rollback makes a new revision of those frames. A tick that leaves the window is confirmed.
 */
export class Rollback {
  /** The newest confirmed tick, followed by every tick that may still change. */
  private recent: SimulatedTick[];
  /** The frames before `recent`, oldest first. */
  private older: Frame[] = [];
  /** What rollbacks have changed since the last tick was added. */
  private unpublished: Revision[] = [];
  private readonly budget: RollbackBudget;
  private lastRevision: number;
  /** No new frame gets a lower revision than this. */
  private minRevision = 0;
  /** The earliest tick whose late input is waiting for a rollback. */
  private staleFrom = Infinity;
  /** The first tick of the rollback that is under way. */
  private resimulatingFrom = Infinity;

  constructor(
    private readonly options: RollbackOptions,
    first: Frame,
  ) {
    this.budget = new RollbackBudget(options.bufferTicks);
    this.recent = [{ frame: first }];
    this.lastRevision = first.revision;
  }

  get latest(): Frame {
    return this.recent.at(-1)!.frame;
  }

  /** The newest tick that can never change again. */
  get confirmedTick(): number {
    return this.recent[0]!.frame.tick;
  }

  /** The frames that are kept from before the confirmed tick. */
  get olderFrames(): Frame[] {
    return this.older;
  }

  /** The revision that the frame after `latest` gets. */
  get currentRevision(): number {
    return Math.max(this.latest.revision, this.minRevision);
  }

  /** Whether late input is waiting for `resimulate`. */
  get isStale(): boolean {
    return this.staleFrom <= this.latest.tick;
  }

  frameAt(tick: number): Frame | undefined {
    const offset = tick - this.confirmedTick;
    return offset < 0 ? this.older[this.older.length + offset] : this.recent[offset]?.frame;
  }

  /** Schedules a rollback for a new input, if its tick was simulated without it and the player's budget allows. */
  noteInput(player: number, tick: number, startedTick: number): void {
    const isInWindow = tick > this.confirmedTick && tick <= startedTick;
    if (isInWindow && this.budget.admit(player, tick, startedTick))
      this.staleFrom = Math.min(this.staleFrom, tick);
  }

  /** Whether the input was over its player's budget, so that no rollback may apply it. */
  wasRefused(player: number, tick: number): boolean {
    return this.budget.wasRefused(player, tick);
  }

  /** Appends the next tick, and confirms those that leave the window. Returns the revisions to publish with it. */
  add(simulated: SimulatedTick): Revision[] {
    const { recent, older } = this;
    const { rollbackTicks, historyTicks } = this.options;
    recent.push(simulated);
    // A rollback that cannot catch up with the match is abandoned.
    if (recent.length > MAX_ROLLBACK_TICKS + 1) this.resimulatingFrom = this.staleFrom = Infinity;
    // Any other rollback, waiting or under way, keeps its ticks from being confirmed.
    const firstPendingTick = this.firstPendingTick();
    while (recent.length > rollbackTicks + 1 && recent[1]!.frame.tick < firstPendingTick)
      older.push(recent.shift()!.frame);
    older.splice(0, older.length - historyTicks);
    return this.unpublished.splice(0);
  }

  /**
   * Simulates again from the earliest late input up to the latest tick. Ticks may be added between any two of its
   * steps, so the new frames replace the old ones only when it has caught up.
   */
  *resimulate<Request, Answer>(
    simulateAgain: (
      previous: Frame,
      original: SimulatedTick,
      revision: number,
    ) => Generator<Request, SimulatedTick, Answer>,
    log: EditLog,
  ): Generator<Request, void, Answer> {
    const fromTick = this.staleFrom;
    this.resimulatingFrom = fromTick;
    this.staleFrom = Infinity;
    const revision = ++this.lastRevision;
    const again: SimulatedTick[] = [];
    for (let tick = fromTick; tick <= this.latest.tick; tick++) {
      const previous = (again.at(-1) ?? this.simulatedAt(tick - 1)).frame;
      again.push(yield* simulateAgain(previous, this.simulatedAt(tick), revision));
      const wasAbandoned = this.resimulatingFrom !== fromTick;
      if (wasAbandoned) return;
    }
    for (const simulated of again) {
      const { frame } = simulated;
      this.unpublished.push(revisionOf(this.simulatedAt(frame.tick).frame, frame, log));
      this.recent[frame.tick - this.confirmedTick] = simulated;
    }
    this.resimulatingFrom = Infinity;
  }

  /** Forgets the history and goes on from this frame, which counts as confirmed. */
  restartFrom(frame: Frame): void {
    this.recent = [{ frame }];
    this.older = [];
    this.unpublished = [];
    this.staleFrom = Infinity;
  }

  /** Moves on to revisions that an earlier instance, last seen at `knownRevision`, cannot have used. */
  skipRevisions(knownRevision: number): void {
    this.lastRevision = Math.max(this.lastRevision, knownRevision) + REVISIONS_SKIPPED;
    this.minRevision = this.lastRevision;
  }

  /** A rollback that is under way is saved as one that is waiting. */
  snapshot(): RollbackState {
    return {
      recent: this.recent.map(({ runs: _runs, ...simulated }) => simulated),
      unpublished: this.unpublished,
      revision: this.lastRevision,
      staleFrom: this.firstPendingTick(),
      lateness: this.budget.state,
    };
  }

  restore(
    { recent, unpublished = [], revision, staleFrom, lateness }: RollbackState,
    olderFrames: Frame[],
  ): void {
    this.recent = recent;
    this.unpublished = unpublished;
    this.older = olderFrames;
    this.lastRevision = revision;
    this.staleFrom = staleFrom;
    this.budget.state = new Map(lateness);
  }

  private firstPendingTick(): number {
    return Math.min(this.resimulatingFrom, this.staleFrom);
  }

  private simulatedAt(tick: number): SimulatedTick {
    return this.recent[tick - this.confirmedTick]!;
  }
}
