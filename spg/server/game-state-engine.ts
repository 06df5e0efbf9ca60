import { InputBuffer, type SavedInputs } from '../../netcode/input-buffer.js';
import type { Engine, Layout } from '../game/layout.generated.js';
import { ENGINES, type InputSpec, inputSpecs, standInInput } from '../game/layout.js';
import { applyChanges, emptyRows, matchRows, MAX_AGE, Origin, pickRows } from '../messages/frame.js';
import type { Changes, Column, Frame, GS, People, Rows } from '../messages/wire.generated.js';
import { applyStateCorrection, isSoundPrediction, toStateCorrection } from './correction.js';
import { Hindsight } from './hindsight.js';
import { Lateness, type Rations } from './lateness.js';
import { MAX_PREDICTED_TICKS, MAX_REWIND_TICKS, MAX_ROLLBACK_TICKS } from './timeline.js';

export interface GseOptions {
  layout: Layout;
  bufferTicks?: number;
  correction: 'input' | 'state';
  /** How many ticks late an input may be and still be applied. */
  rollbackTicks: number;
  /** The game's own. */
  longestStep?: number;
}

/** A GM for one engine. Its GM' must come back before anything else can be done. */
export interface EngineRequest {
  engine: Engine;
  frame: Frame;
}

export interface TickResult {
  state: GS;
  hadPrediction: boolean;
  /** For each player whose input is missing, what repeating the last one gives. */
  repeatLast: Rows;
}

export type Simulation<Result> = Generator<EngineRequest, Result, Changes>;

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
  prediction: Frame | undefined;
  staleFrom: number;
  lateness?: Rations;
  corrected?: number[];
  people?: People['people'];
}

/** Input keeps coming while an engine or the GSE is frozen, and must be there when the ticks are made up: 17 s at 60 Hz. */
const HORIZON_TICKS = 1023;
/** More rollbacks than can have begun since the newest revision that an earlier instance is known to have used. */
const REVISIONS_SKIPPED = 100;

/**
 * The GSE's logic, with no I/O and no clock: it buffers input, stands in for what is missing, and rolls back for
 * what comes late. `advance` and `rollBack` yield each request for an engine, and are resumed with the answer.
 */
export class GameStateEngine {
  private readonly specs: InputSpec[];
  private readonly buffer: InputBuffer;
  private readonly lateness: Lateness;
  /** The confirmed tick first, then every tick that may still change. */
  private recent: Simulated[];
  private revision: number;
  /** No new frame gets a lower revision. */
  private leastRevision = 0;
  private prediction: Frame | undefined;
  /** The earliest tick for which input has come late. */
  private staleFrom = Infinity;
  /** The last tick whose inputs have been chosen. While the engines work on it, it is not in `recent` yet. */
  private chosenTick: number;
  /** The first tick of the rollback under way. */
  private mendingFrom = Infinity;
  /** The last frame as it went out, which is what the twin predicts from. */
  private published: Frame;
  /** The players whose state is taken from GSp although their input is there. */
  private corrected = new Set<number>();
  private people: People['people'] = [];
  private readonly hindsight: Hindsight;

  constructor(
    private readonly options: GseOptions,
    from: Frame,
  ) {
    this.specs = inputSpecs(options.layout);
    this.buffer = new InputBuffer(from.inputs.ids.length, this.specs.length, HORIZON_TICKS);
    this.lateness = new Lateness(options.bufferTicks);
    this.recent = [{ frame: from }];
    this.revision = from.revision;
    this.chosenTick = from.tick;
    this.published = from;
    this.hindsight = new Hindsight(options.layout, options.longestStep);
  }

  get latest(): Frame {
    return this.recent.at(-1)!.frame;
  }

  /** Simulations under way are not in it: the GSE that restores it begins them again. */
  snapshot(): GseSnapshot {
    const { recent, published, revision, prediction, people } = this;
    const inputs = this.buffer.snapshot(recent[0]!.frame.tick - MAX_PREDICTED_TICKS);
    const staleFrom = Math.min(this.staleFrom, this.mendingFrom);
    const [lateness, corrected] = [this.lateness.rations, [...this.corrected]];
    return { inputs, recent, published, revision, prediction, staleFrom, lateness, corrected, people };
  }

  restore(snapshot: GseSnapshot): void {
    this.buffer.restore(snapshot.inputs);
    this.recent = snapshot.recent;
    this.published = snapshot.published;
    this.revision = snapshot.revision;
    this.prediction = snapshot.prediction;
    this.staleFrom = snapshot.staleFrom;
    this.lateness.rations = new Map(snapshot.lateness);
    this.corrected = new Set(snapshot.corrected);
    this.people = snapshot.people ?? [];
    this.chosenTick = this.latest.tick;
  }

  /**
   * Takes over from an earlier instance, given the last frame that it published and the last that it sent to an
   * engine. If it got further than its snapshot, the match goes on from its frame, and the ticks before are final.
   */
  takeOver(published = this.published, asked = published): void {
    if (published.tick > this.latest.tick) {
      this.recent = [{ frame: published }];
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
      !this.corrected.has(player) &&
      this.lateness.admit(player, tick, this.chosenTick)
    )
      this.staleFrom = Math.min(this.staleFrom, tick);
  }

  /** It holds from the next tick on. */
  setCorrected(player: number, isCorrected: boolean): void {
    if (isCorrected) this.corrected.add(player);
    else this.corrected.delete(player);
  }

  /** How far back each person is judged, and whether they want the twin. It holds from the next tick on. */
  setPeople(people: People['people']): void {
    this.people = people;
  }

  /** Takes GSp, and returns false if it is unsound. One for any tick but the next is of no use, and is ignored. */
  receivePrediction(prediction: Frame): boolean {
    if (prediction.tick !== this.latest.tick + 1) return true;
    const isSound = isSoundPrediction(prediction, this.latest);
    if (isSound) this.prediction = prediction;
    return isSound;
  }

  /** Whether late input is waiting for a `rollBack`. */
  get isStale(): boolean {
    return this.staleFrom <= this.latest.tick;
  }

  /** Simulates the next tick. Its GS also carries the frames that rollbacks have changed since the last one. */
  *advance(): Simulation<TickResult> {
    const { layout, correction, rollbackTicks } = this.options;
    const { recent } = this;
    const tick = ++this.chosenTick;
    const prediction = this.prediction?.tick === tick ? this.prediction : undefined;
    const { inputs, repeatLast } = this.chooseInputs(tick, prediction);
    const usesState =
      prediction && ((correction === 'state' && repeatLast.ids.length > 0) || this.corrected.size > 0);
    const stateCorrection = usesState ? toStateCorrection(layout, prediction, this.published) : undefined;
    const revised = recent
      .map((entry) => entry.frame)
      .filter((each) => each.revision > this.published.revision);
    const revision = Math.max(this.latest.revision, this.leastRevision);
    const lagging = this.people.filter(({ lagTicks }) => lagTicks > 0);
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
    while (recent.length > rollbackTicks + 1 && recent[1]!.frame.tick < heldFrom) recent.shift();
    const state = { frame, revised, confirmedTick: recent[0]!.frame.tick };
    return { state, hadPrediction: prediction !== undefined, repeatLast };
  }

  /**
   * Simulates again from the earliest late input, with the stored predictions for what is still missing.
   * It works beside the match until it has caught up, so whole `advance`s may run between any two of its steps.
   */
  *rollBack(): Simulation<void> {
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
          this.takeRealInput(inputs, row, tick);
      });
      frames.push(yield* this.simulate(frames.at(-1) ?? entryAt(tick - 1).frame, inputs, stored, revision));
      if (this.mendingFrom !== from) return;
    }
    for (const frame of frames) entryAt(frame.tick).frame = frame;
    this.mendingFrom = Infinity;
  }

  private chooseInputs(tick: number, prediction: Frame | undefined): { inputs: Rows; repeatLast: Rows } {
    const { specs, buffer } = this;
    const previous = this.latest.inputs;
    const inputs = emptyRows(previous.ids, Object.keys(this.options.layout.inputs));
    const [missing, corrected]: [number[], number[]] = [[], []];
    previous.ids.forEach((player, row) => {
      const age = buffer.ageAt(player, tick, MAX_PREDICTED_TICKS);
      const isCorrected = age !== undefined && this.corrected.has(player);
      if (age === 0 && !isCorrected) return this.takeRealInput(inputs, row, tick);
      (isCorrected ? corrected : missing).push(row);
      inputs.origins[row] = isCorrected
        ? Origin.corrected
        : age === undefined
          ? Origin.neutral
          : Origin.repeated;
      inputs.ages[row] = age ?? Math.min(MAX_AGE, previous.ages[row]! + 1);
      specs.forEach((spec, at) => {
        const last = age === undefined ? spec.neutral : buffer.value(player, tick - age, at);
        inputs.columns[at]!.values[row] = standInInput(spec, last);
      });
    });
    const repeatLast = pickRows(inputs, missing);
    const wantsTwin = (row: number): boolean =>
      !this.people.some((person) => person.player === inputs.ids[row] && !person.wantsTwin);
    for (const row of prediction ? [...missing.filter(wantsTwin), ...corrected] : []) {
      if (inputs.origins[row] === Origin.neutral) continue;
      if (inputs.origins[row] === Origin.repeated)
        inputs.origins[row] = this.options.correction === 'state' ? Origin.twinState : Origin.twinInput;
      specs.forEach((spec, at) => {
        inputs.columns[at]!.values[row] = standInInput(spec, prediction!.inputs.columns[at]!.values[row]!);
      });
    }
    return { inputs, repeatLast };
  }

  private takeRealInput(inputs: Rows, row: number, tick: number): void {
    inputs.origins[row] = Origin.real;
    inputs.ages[row] = 0;
    inputs.columns.forEach(({ values }, at) => (values[row] = this.buffer.value(inputs.ids[row]!, tick, at)));
  }

  private *simulate(
    previous: Frame,
    inputs: Rows,
    { stateCorrection, lags }: Omit<Simulated, 'frame'>,
    revision: number,
  ): Simulation<Frame> {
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

/** The tick after `previous`, before any engine has run. Each player's actor is marked as its input is. */
export function beginFrame(previous: Frame, inputs: Rows, revision: number): Frame {
  const { ids, columns } = previous.actors;
  const actors = { ...emptyRows(ids, []), columns };
  matchRows(ids, inputs.ids).forEach((input, row) => {
    if (input < 0) return;
    actors.origins[row] = inputs.origins[input]!;
    actors.ages[row] = inputs.ages[input]!;
  });
  return { tick: previous.tick + 1, revision, inputs, actors, objects: previous.objects, operations: [] };
}
