import { InputBuffer, type SavedInputs } from '../../../netcode/input-buffer.js';
import { beginFrame, frameFor, type Game } from '../../game/game.js';
import type { Engine } from '../../game/layout.generated.js';
import { ENGINES, positionColumns } from '../../game/layout.js';
import { applyChanges, copyRows, Origin, rowOf, withParts } from '../../game/messages/frame.js';
import type { EditLog } from '../../game/messages/row-changes.js';
import type { Changes, Frame, GS, People, Rows, Scenes } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS, MAX_REWIND_TICKS } from '../../game/timeline.js';
import { LagCompensationHistory } from '../rollback/lag-compensation-history.js';
import { rerunEngine } from '../rollback/rerun-engine.js';
import {
  Rollback,
  type RollbackOptions,
  type RollbackState,
  type SimulatedTick,
} from '../rollback/rollback.js';
import {
  InputSelector,
  type InputSelectorOptions,
  isMissing,
  type SelectedInputs,
} from './input-selector.js';
import { applyStateCorrection } from './state-correction.js';
import type { MatchView, TwinFeedState } from './twin-source.js';

export interface GseOptions extends InputSelectorOptions, Omit<RollbackOptions, 'historyTicks'> {
  /**
   * The game, for as long as its own engines are the ones that answer. What it declares about their reach and their
   * columns says nothing of anyone else's.
   */
  ownGame?: () => Game | undefined;
}

/** A GM for one engine. The simulation waits until that engine's GM' comes back. */
export interface EngineRequest {
  engine: Engine;
  frame: Frame;
}

export interface TickResult extends Pick<SelectedInputs, 'hadPrediction' | 'repeatLast'> {
  state: GS;
}

/** A simulation that yields each request for an engine, and is resumed with the engine's answer. */
export type SimulationSteps<Result> = Generator<EngineRequest, Result, Changes>;

/** Its keys are a stored format. */
export interface GseSnapshot extends RollbackState {
  inputs: SavedInputs;
  published: Frame;
  corrected?: number[];
  people?: People['people'];
  /** It is saved only for a live swap. After a restart, the twin's history refills by itself. */
  twin?: { confirmed: Frame[]; feed: TwinFeedState };
}

/**
 * How far ahead input is buffered, which is 17 s at 60 Hz. Input keeps arriving while an engine or the GSE is frozen,
 * and must still be there when the GSE catches up.
 */
const HORIZON_TICKS = 1023;

/**
 * The logic of the Game State Engine (GSE), with no I/O and no clock. It buffers input, stands in for input that is
 * missing, runs the engines on each tick, and rolls back for input that arrives late.
 */
export class GameStateEngine implements MatchView {
  private readonly buffer: InputBuffer;
  private readonly selector: InputSelector;
  private readonly rollback: Rollback;
  private readonly lagCompensation: LagCompensationHistory;
  private readonly axes: string[];
  /** The last tick whose inputs have been selected. It is ahead of `latest` while the engines work on it. */
  private startedTick: number;
  /** The last frame, as it was published. */
  private published: Frame;

  constructor(
    private readonly options: GseOptions,
    first: Frame,
  ) {
    const { layout, longestStep, rollbackTicks, bufferTicks, twin } = options;
    this.buffer = new InputBuffer(first.inputs.ids.length, first.inputs.columns.length, HORIZON_TICKS);
    this.selector = new InputSelector(options, this.buffer);
    this.rollback = new Rollback(
      { rollbackTicks, bufferTicks, historyTicks: twin?.historyTicks ?? 0 },
      first,
    );
    this.lagCompensation = new LagCompensationHistory(layout, longestStep);
    this.axes = positionColumns(layout);
    this.startedTick = first.tick;
    this.published = first;
  }

  get latest(): Frame {
    return this.rollback.latest;
  }

  /** Whether late input is waiting for `rollBack`. */
  get isStale(): boolean {
    return this.rollback.isStale;
  }

  frameAt(tick: number): Frame | undefined {
    return this.rollback.frameAt(tick);
  }

  readInput(player: number, { tick, inputs }: Frame, into: Float64Array): boolean {
    const { columns } = inputs;
    if (this.buffer.has(player, tick)) {
      for (let at = 0; at < columns.length; at++) into[at] = this.buffer.value(player, tick, at);
      return true;
    }
    const row = rowOf(inputs.ids, player);
    for (let at = 0; at < columns.length; at++) into[at] = columns[at]!.values[row]!;
    return inputs.origins[row] === Origin.real;
  }

  /** Takes a player's real input for any tick. Repeats are ignored. */
  receiveInput(player: number, tick: number, values: ArrayLike<number>): void {
    const isNew = this.buffer.put(player, tick, values, this.latest.tick);
    if (isNew && !this.selector.corrected.has(player))
      this.rollback.noteInput(player, tick, this.startedTick);
  }

  /** Sets whether the twin overrides a flagged player's input, from the next tick on. */
  setCorrected(player: number, isCorrected: boolean): void {
    if (isCorrected) this.selector.corrected.add(player);
    else this.selector.corrected.delete(player);
  }

  /** Sets each person's lag compensation and whether they want the twin, from the next tick on. */
  setPeople(people: People['people']): void {
    this.selector.people = people;
  }

  /** The requests to send to the twin now, so that its answers are there for the next tick. */
  twinRequests(): Scenes[] {
    const { twin } = this.options;
    const isBetweenTicks = this.startedTick === this.latest.tick;
    return twin && isBetweenTicks ? twin.requestsFor(this.selector.predictionNeeds(this), this) : [];
  }

  /** Simulates the next tick. Its GS also carries what rollbacks have changed since the last GS. */
  *advance(): SimulationSteps<TickResult> {
    const { rollback } = this;
    this.startedTick++;
    const { inputs, repeatLast, hadPrediction, stateCorrection } = this.selector.select(this);
    const next = { stateCorrection, lags: this.compensatedLags() };
    const simulated = yield* this.simulate(this.latest, inputs, next, rollback.currentRevision);
    const revisions = rollback.add(simulated);
    const { frame } = simulated;
    this.lagCompensation.add(frame);
    this.published = frame;
    const state = { frame, revisions, confirmedTick: rollback.confirmedTick };
    return { state, hadPrediction, repeatLast };
  }

  /**
   * Simulates again from the earliest late input, with the stored stand-ins for input that is still missing.
   * A whole `advance` may run between any two of its steps. With the own engines of a game that declares their reach,
   * it makes no request, and simulates here only what the late input can reach.
   */
  rollBack(): SimulationSteps<void> {
    const log: EditLog = new Map();
    return this.rollback.resimulate(
      (previous, original, revision) =>
        this.simulate(previous, this.withLateInputs(original.frame), original, revision, log),
      log,
    );
  }

  /** Simulations that are under way are not saved. The GSE that restores the snapshot starts them again. */
  snapshot({ isHandover = false } = {}): GseSnapshot {
    const { rollback, selector, options } = this;
    const twin =
      isHandover && options.twin ? { confirmed: rollback.olderFrames, feed: options.twin.state } : undefined;
    // Of the ticks whose frames are not saved, only each player's last input matters, since it may be repeated.
    const firstTick = rollback.confirmedTick - (twin?.confirmed.length ?? 0);
    return {
      inputs: this.buffer.snapshot(firstTick, MAX_PREDICTED_TICKS),
      ...rollback.snapshot(),
      published: this.published,
      corrected: [...selector.corrected],
      people: selector.people,
      twin,
    };
  }

  restore(snapshot: GseSnapshot): void {
    this.buffer.restore(snapshot.inputs);
    this.rollback.restore(snapshot, snapshot.twin?.confirmed ?? []);
    this.published = snapshot.published;
    // Without its revisions, readers could never learn of a rollback that was done but not yet published.
    if (!snapshot.unpublished && this.latest.revision > this.published.revision)
      this.rollback.restartFrom(this.published);
    if (snapshot.twin && this.options.twin) this.options.twin.state = snapshot.twin.feed;
    this.selector.corrected = new Set(snapshot.corrected);
    this.selector.people = snapshot.people ?? [];
    this.startedTick = this.latest.tick;
  }

  /**
   * Takes over from an earlier instance, given the last frame that it published and the last that it sent to an
   * engine. If that instance got further than its snapshot, the match goes on from its frame, and earlier ticks are
   * final.
   */
  takeOver(published = this.published, lastRequested = published): void {
    if (published.tick > this.latest.tick) {
      this.rollback.restartFrom(published);
      this.published = published;
      this.startedTick = published.tick;
    }
    // A fresh revision keeps an engine's answer to the earlier instance from being taken for an answer to this one.
    this.rollback.skipRevisions(Math.max(published.revision, lastRequested.revision));
  }

  /** By player, how many ticks back their shots are judged. Players who need no lag compensation are left out. */
  private compensatedLags(): Map<number, number> {
    const lagging = this.selector.people.filter(({ lagTicks }) => lagTicks > 0);
    return new Map(lagging.map(({ player, lagTicks }) => [player, Math.min(MAX_REWIND_TICKS, lagTicks)]));
  }

  /** The frame's inputs, in which the real input that has arrived since replaces its stand-in. */
  private withLateInputs({ tick, inputs: original }: Frame): Rows {
    let inputs = original;
    for (let row = 0; row < original.ids.length; row++) {
      const player = original.ids[row]!;
      const hasArrived = isMissing(original.origins[row]!) && this.buffer.has(player, tick);
      if (!hasArrived || this.rollback.wasRefused(player, tick)) continue;
      if (inputs === original) inputs = copyRows(original);
      this.selector.writeRealInput(inputs, row, tick);
    }
    return inputs;
  }

  /** Runs BE, PE and RE in turn on one tick. Only a rollback gives a `log`, and the tick's earlier runs. */
  private *simulate(
    previous: Frame,
    inputs: Rows,
    earlier: Omit<SimulatedTick, 'frame'>,
    revision: number,
    log?: EditLog,
  ): SimulationSteps<SimulatedTick> {
    const { layout, ownGame } = this.options;
    const { stateCorrection, lags } = earlier;
    const runs: SimulatedTick['runs'] = {};
    let frame = beginFrame(previous, inputs, revision);
    for (const engine of ENGINES) {
      // The correction comes before the rules, so that they judge the corrected state like any other.
      if (engine === 'rules' && stateCorrection)
        frame = applyStateCorrection(layout, frame, previous, stateCorrection);
      const game = ownGame?.();
      const read = game ? frameFor(game, engine, frame) : frame;
      const rewound = engine === 'physics' && lags ? this.lagCompensation.rewoundTables(previous, lags) : [];
      const request = rewound.length > 0 ? withParts(read, { objects: [...read.objects, ...rewound] }) : read;
      const changes =
        log && game?.reach
          ? rerunEngine({ game, axes: this.axes, log }, engine, request, earlier.runs?.[engine])
          : yield { engine, frame: request };
      if (game?.reach) runs[engine] = { frame: request, changes };
      frame = applyChanges(frame, changes);
    }
    return { frame, stateCorrection, lags, runs };
  }
}
