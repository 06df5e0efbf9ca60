import { InputBuffer, type SavedInputs } from '../../../netcode/input-buffer.js';
import { beginFrame } from '../../game/game.js';
import type { Engine, Layout } from '../../game/layout.generated.js';
import { ENGINES } from '../../game/layout.js';
import { applyChanges, Origin, pickRows, rowOf } from '../../game/messages/frame.js';
import type { Changes, Column, Frame, GS, People, Rows, Scenes } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS, MAX_REWIND_TICKS, MAX_ROLLBACK_TICKS } from '../../game/timeline.js';
import { LagCompensationHistory } from '../rollback/lag-compensation-history.js';
import { type Rations, RollbackBudget } from '../rollback/rollback-budget.js';
import { InputSelector, type SelectedInputs } from './input-selector.js';
import { applyStateCorrection } from './state-correction.js';
import type { MatchView, TwinFeedState, TwinSource } from './twin-source.js';

export interface GseOptions {
  layout: Layout;
  bufferTicks?: number;
  correction: 'input' | 'state';
  /** How many ticks late an input may be and still be applied. */
  rollbackTicks: number;
  /** The game's own. */
  longestStep?: number;
  twin?: TwinSource;
}

/** A GM for one engine. Its GM' must come back before anything else can be done. */
export interface EngineRequest {
  engine: Engine;
  frame: Frame;
}

export interface TickResult extends Pick<SelectedInputs, 'hadPrediction' | 'repeatLast'> {
  state: GS;
}

export type SimulationSteps<Result> = Generator<EngineRequest, Result, Changes>;

/** A simulated tick, with the prediction that it used, so that it can be simulated again without the twin. */
interface Simulated {
  frame: Frame;
  stateCorrection?: Column[];
  /** By player: how far back their shots are judged. */
  lags?: ReadonlyMap<number, number>;
}

export interface GseSnapshot {
  inputs: SavedInputs;
  recent: Simulated[];
  published: Frame;
  revision: number;
  staleFrom: number;
  lateness?: Rations;
  corrected?: number[];
  people?: People['people'];
  /** Only in a handover. After a restart, the twin's history refills. */
  twin?: { confirmed: Frame[]; feed: TwinFeedState };
}

/** Input keeps coming while an engine or the GSE is frozen, and must be there when the ticks are made up: 17 s at 60 Hz. */
const HORIZON_TICKS = 1023;
/** More rollbacks than can have begun since the newest revision that an earlier instance is known to have used. */
const REVISIONS_SKIPPED = 100;

/**
 * The GSE's logic, with no I/O and no clock: it buffers input, stands in for what is missing, and rolls back for
 * what comes late. `advance` and `rollBack` yield each request for an engine, and are resumed with the answer.
 */
export class GameStateEngine implements MatchView {
  private readonly standIns: InputSelector;
  private readonly buffer: InputBuffer;
  private readonly lateness: RollbackBudget;
  /** The confirmed tick first, then every tick that may still change. */
  private recent: Simulated[];
  /** The ticks before those, as far back as the twin looks. */
  private confirmed: Frame[] = [];
  private revision: number;
  /** No new frame gets a lower revision. */
  private leastRevision = 0;

  /** The earliest tick for which input has come late. */
  private staleFrom = Infinity;
  /** The last tick whose inputs have been chosen. While the engines work on it, it is not in `recent` yet. */
  private chosenTick: number;
  /** The first tick of the rollback under way. */
  private mendingFrom = Infinity;
  /** The last frame as it went out. */
  private published: Frame;
  private readonly hindsight: LagCompensationHistory;

  constructor(
    private readonly options: GseOptions,
    from: Frame,
  ) {
    this.buffer = new InputBuffer(from.inputs.ids.length, from.inputs.columns.length, HORIZON_TICKS);
    this.standIns = new InputSelector(options, this.buffer);
    this.lateness = new RollbackBudget(options.bufferTicks);
    this.recent = [{ frame: from }];
    this.revision = from.revision;
    this.chosenTick = from.tick;
    this.published = from;
    this.hindsight = new LagCompensationHistory(options.layout, options.longestStep);
  }

  get latest(): Frame {
    return this.recent.at(-1)!.frame;
  }

  frameAt(tick: number): Frame | undefined {
    const back = this.recent[0]!.frame.tick - tick;
    return back > 0 ? this.confirmed[this.confirmed.length - back] : this.recent[-back]?.frame;
  }

  inputAt(player: number, { tick, inputs }: Frame): number[] | undefined {
    if (this.buffer.has(player, tick))
      return inputs.columns.map((_, at) => this.buffer.value(player, tick, at));
    const row = rowOf(inputs.ids, player);
    return inputs.origins[row] === Origin.real ? inputs.columns.map(({ values }) => values[row]!) : undefined;
  }

  /** Simulations under way are not in it: the GSE that restores it begins them again. */
  snapshot(isHandover = false): GseSnapshot {
    const { recent, confirmed, published, revision } = this;
    const twin = isHandover && this.options.twin ? { confirmed, feed: this.options.twin.state } : undefined;
    const inputs = this.buffer.snapshot(
      recent[0]!.frame.tick - Math.max(MAX_PREDICTED_TICKS, twin?.confirmed.length ?? 0),
    );
    const staleFrom = Math.min(this.staleFrom, this.mendingFrom);
    const [lateness, corrected, { people }] = [
      this.lateness.rations,
      [...this.standIns.corrected],
      this.standIns,
    ];
    return { inputs, recent, published, revision, staleFrom, lateness, corrected, people, twin };
  }

  restore(snapshot: GseSnapshot): void {
    this.buffer.restore(snapshot.inputs);
    this.recent = snapshot.recent;
    this.published = snapshot.published;
    this.revision = snapshot.revision;
    this.confirmed = snapshot.twin?.confirmed ?? [];
    if (snapshot.twin && this.options.twin) this.options.twin.state = snapshot.twin.feed;
    this.staleFrom = snapshot.staleFrom;
    this.lateness.rations = new Map(snapshot.lateness);
    this.standIns.corrected = new Set(snapshot.corrected);
    this.standIns.people = snapshot.people ?? [];
    this.chosenTick = this.latest.tick;
  }

  /**
   * Takes over from an earlier instance, given the last frame that it published and the last that it sent to an
   * engine. If it got further than its snapshot, the match goes on from its frame, and the ticks before are final.
   */
  takeOver(published = this.published, asked = published): void {
    if (published.tick > this.latest.tick) {
      [this.recent, this.confirmed] = [[{ frame: published }], []];
      this.published = published;
      this.chosenTick = published.tick;
      this.staleFrom = Infinity;
    }
    // With a revision that is new, no engine's answer to the earlier instance is taken for ours.
    this.revision = Math.max(this.revision, published.revision, asked.revision) + REVISIONS_SKIPPED;
    this.leastRevision = this.revision;
  }

  /** Takes real input for any tick, however often it comes. */
  receiveInput(player: number, tick: number, values: ArrayLike<number>): void {
    const isNews = this.buffer.put(player, tick, values, this.latest.tick);
    const canStillChange = tick > this.recent[0]!.frame.tick && tick <= this.chosenTick;
    if (
      isNews &&
      canStillChange &&
      !this.standIns.corrected.has(player) &&
      this.lateness.admit(player, tick, this.chosenTick)
    )
      this.staleFrom = Math.min(this.staleFrom, tick);
  }

  /** It holds from the next tick on. */
  setCorrected(player: number, isCorrected: boolean): void {
    if (isCorrected) this.standIns.corrected.add(player);
    else this.standIns.corrected.delete(player);
  }

  /** How far back each person is judged, and whether they want the twin. It holds from the next tick on. */
  setPeople(people: People['people']): void {
    this.standIns.people = people;
  }

  /** What the twin should be asked now, so that its answer is there for the next tick. */
  twinRequests(): Scenes[] {
    const isBetweenTicks = this.chosenTick === this.latest.tick;
    return (isBetweenTicks && this.options.twin?.requestsFor(this.standIns.needs(this), this)) || [];
  }

  /** Whether late input is waiting for a `rollBack`. */
  get isStale(): boolean {
    return this.staleFrom <= this.latest.tick;
  }

  /** Simulates the next tick. Its GS also carries the frames that rollbacks have changed since the last one. */
  *advance(): SimulationSteps<TickResult> {
    const { rollbackTicks, twin } = this.options;
    const { recent } = this;
    this.chosenTick++;
    const { inputs, repeatLast, hadPrediction, stateCorrection } = this.standIns.choose(this);
    const revised = recent
      .map((entry) => entry.frame)
      .filter((each) => each.revision > this.published.revision);
    const revision = Math.max(this.latest.revision, this.leastRevision);
    const lagging = this.standIns.people.filter(({ lagTicks }) => lagTicks > 0);
    const lags = new Map(
      lagging.map(({ player, lagTicks }) => [player, Math.min(MAX_REWIND_TICKS, lagTicks)]),
    );
    const frame = yield* this.simulate(this.latest, inputs, { stateCorrection, lags }, revision);
    recent.push({ frame, stateCorrection, lags });
    this.hindsight.add(frame);
    this.published = frame;
    // A rollback that is waiting or under way keeps its ticks from being confirmed, unless it never catches up.
    if (recent.length > MAX_ROLLBACK_TICKS + 1) this.mendingFrom = this.staleFrom = Infinity;
    const heldFrom = Math.min(this.mendingFrom, this.staleFrom);
    while (recent.length > rollbackTicks + 1 && recent[1]!.frame.tick < heldFrom)
      this.confirmed.push(recent.shift()!.frame);
    this.confirmed.splice(0, this.confirmed.length - (twin?.historyTicks ?? 0));
    const state = { frame, revised, confirmedTick: recent[0]!.frame.tick };
    return { state, hadPrediction, repeatLast };
  }

  /**
   * Simulates again from the earliest late input, with the stored predictions for what is still missing.
   * It works beside the match until it has caught up, so whole `advance`s may run between any two of its steps.
   */
  *rollBack(): SimulationSteps<void> {
    const entryAt = (tick: number): Simulated => this.recent[tick - this.recent[0]!.frame.tick]!;
    const from = (this.mendingFrom = this.staleFrom);
    this.staleFrom = Infinity;
    const revision = ++this.revision;
    const frames: Frame[] = [];
    for (let tick = from; tick <= this.latest.tick; tick++) {
      const { frame, ...stored } = entryAt(tick);
      const inputs = pickRows(frame.inputs, [...frame.inputs.ids.keys()]);
      inputs.ids.forEach((player, row) => {
        const wasMissing = inputs.origins[row] !== Origin.real && inputs.origins[row] !== Origin.corrected;
        if (wasMissing && this.buffer.has(player, tick) && !this.lateness.wasRefused(player, tick))
          this.standIns.takeRealInput(inputs, row, tick);
      });
      frames.push(yield* this.simulate(frames.at(-1) ?? entryAt(tick - 1).frame, inputs, stored, revision));
      if (this.mendingFrom !== from) return;
    }
    for (const frame of frames) entryAt(frame.tick).frame = frame;
    this.mendingFrom = Infinity;
  }

  private *simulate(
    previous: Frame,
    inputs: Rows,
    { stateCorrection, lags }: Omit<Simulated, 'frame'>,
    revision: number,
  ): SimulationSteps<Frame> {
    let frame = beginFrame(previous, inputs, revision);
    for (const engine of ENGINES) {
      // The rules judge the corrected state, as they would any other.
      if (engine === 'rules' && stateCorrection) {
        frame = applyStateCorrection(this.options.layout, frame, previous, stateCorrection);
      }
      const seen = engine === 'physics' && lags ? this.hindsight.tables(previous, lags) : [];
      const asked = seen.length > 0 ? { ...frame, objects: [...frame.objects, ...seen] } : frame;
      frame = applyChanges(frame, yield { engine, frame: asked });
    }
    return frame;
  }
}
