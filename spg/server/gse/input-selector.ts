import type { InputBuffer } from '../../../netcode/input-buffer.js';
import type { Layout } from '../../game/layout.generated.js';
import { type InputSpec, inputSpecs, isAlive, positionColumns, standInInput } from '../../game/layout.js';
import { emptyRows, MAX_AGE, Origin, pickRows, rowOf } from '../../game/messages/frame.js';
import type { Column, People, Rows } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS } from '../../game/timeline.js';
import { toStateCorrection } from './state-correction.js';
import type { MatchView, PredictedState, PredictionNeed, TwinSource } from './twin-source.js';

export interface InputSelectorOptions {
  layout: Layout;
  /** Whether the twin stands in with its predicted input, or with its predicted state too. */
  correction: 'input' | 'state';
  /** The farthest that an actor of this game moves in one tick. A longer move is a teleport. */
  longestStep?: number;
  twin?: TwinSource;
}

export interface SelectedInputs {
  inputs: Rows;
  /** For each player whose input is missing, what repeating their last input gives. */
  repeatLast: Rows;
  /** Whether the twin had answered for every player who needed it. */
  hadPrediction: boolean;
  stateCorrection?: Column[];
}

/** Whether an input of this origin was absent at its deadline. A corrected cheat's input is present, though unused. */
export function isMissing(origin: number): boolean {
  return origin !== Origin.real && origin !== Origin.corrected;
}

/**
 * Selects each player's input for a tick. In order of preference, that is their real input, the twin's prediction,
 * their last input again, or neutral input.
 */
export class InputSelector {
  /** The flagged players, for whom the twin stands in although their input is there. */
  corrected = new Set<number>();
  people: People['people'] = [];
  private readonly specs: InputSpec[];

  constructor(
    private readonly options: InputSelectorOptions,
    private readonly buffer: InputBuffer,
  ) {
    this.specs = inputSpecs(options.layout);
  }

  /** The players who will need the twin in the next tick, unless their input arrives first. */
  predictionNeeds(match: MatchView): PredictionNeed[] {
    const nextTick = match.latest.tick + 1;
    const needs: PredictionNeed[] = [];
    for (const player of match.latest.inputs.ids) {
      const isCorrected = this.corrected.has(player);
      if (!isCorrected && this.buffer.has(player, nextTick)) continue;
      const tick = this.lastInputTick(player, nextTick);
      if (tick === undefined) continue;
      const inputs = match.frameAt(tick)?.inputs;
      if (!inputs) continue;
      needs.push({
        player,
        tick,
        isMended: inputs.origins[rowOf(inputs.ids, player)] === Origin.real,
        wantsState: isCorrected || this.options.correction === 'state',
      });
    }
    return needs;
  }

  /** The inputs of the tick after the match's latest. */
  select(match: MatchView): SelectedInputs {
    const { layout } = this.options;
    const previous = match.latest;
    const tick = previous.tick + 1;
    const inputs = emptyRows(previous.inputs.ids, Object.keys(layout.inputs));
    const missingRows: number[] = [];
    const correctedRows: number[] = [];
    for (let row = 0; row < inputs.ids.length; row++) {
      this.writeWithoutTwin(inputs, row, tick, previous.inputs.ages[row]!);
      const origin = inputs.origins[row]!;
      if (origin === Origin.corrected) correctedRows.push(row);
      else if (origin !== Origin.real) missingRows.push(row);
    }
    const repeatLast = pickRows(inputs, missingRows);
    const { states, hadPrediction } = this.writePredictions(
      inputs,
      [...missingRows, ...correctedRows],
      match,
    );
    const stateCorrection =
      states.size > 0 ? toStateCorrection(layout, previous.actors.ids, states) : undefined;
    return { inputs, repeatLast, hadPrediction, stateCorrection };
  }

  writeRealInput(inputs: Rows, row: number, tick: number): void {
    inputs.origins[row] = Origin.real;
    inputs.ages[row] = 0;
    inputs.columns.forEach(({ values }, at) => (values[row] = this.buffer.value(inputs.ids[row]!, tick, at)));
  }

  /** Fills a row with the real input, or else with the last input, or with neutral input if that is too old. */
  private writeWithoutTwin(inputs: Rows, row: number, tick: number, previousAge: number): void {
    const { specs, buffer } = this;
    const player = inputs.ids[row]!;
    const age = buffer.ageAt(player, tick, MAX_PREDICTED_TICKS);
    if (age === undefined) {
      inputs.origins[row] = Origin.neutral;
      inputs.ages[row] = Math.min(MAX_AGE, previousAge + 1);
      const neutral = specs.map((spec) => spec.neutral);
      return this.writeStandIn(inputs, row, neutral);
    }
    const isCorrected = this.corrected.has(player);
    if (age === 0 && !isCorrected) return this.writeRealInput(inputs, row, tick);
    inputs.origins[row] = isCorrected ? Origin.corrected : Origin.repeated;
    inputs.ages[row] = age;
    const lastInput = specs.map((_, at) => buffer.value(player, tick - age, at));
    this.writeStandIn(inputs, row, lastInput);
  }

  /** Overwrites those rows for which the twin has answered. Returns the predicted states to apply, by player. */
  private writePredictions(
    inputs: Rows,
    rows: number[],
    match: MatchView,
  ): { states: Map<number, PredictedState>; hadPrediction: boolean } {
    const { correction, twin } = this.options;
    const tick = match.latest.tick + 1;
    const states = new Map<number, PredictedState>();
    let hadPrediction = true;
    for (const row of rows) {
      const player = inputs.ids[row]!;
      const lastInputTick = this.lastInputTick(player, tick);
      if (lastInputTick === undefined) continue;
      const isCorrected = inputs.origins[row] === Origin.corrected;
      const wantsState = isCorrected || correction === 'state';
      const prediction = twin?.predictionFor(player, lastInputTick, tick);
      const state = wantsState ? prediction?.stateOf : undefined;
      if (!prediction || (wantsState && !state)) hadPrediction = false;
      if (!prediction) continue;
      if (state && this.isOrdinaryMove(match, player, lastInputTick, state)) states.set(player, state);
      if (!isCorrected) inputs.origins[row] = states.has(player) ? Origin.twinState : Origin.twinInput;
      this.writeStandIn(inputs, row, prediction.inputs);
    }
    return { states, hadPrediction };
  }

  /**
   * The tick of the player's last input before `tick`, from which the twin predicts. It is undefined if that input is
   * too old, or if the player has switched the twin off.
   */
  private lastInputTick(player: number, tick: number): number | undefined {
    const isTwinOff = this.people.some((person) => person.player === player && !person.wantsTwin);
    if (isTwinOff && !this.corrected.has(player)) return undefined;
    const age = this.buffer.ageAt(player, tick - 1, MAX_PREDICTED_TICKS - 1);
    return age === undefined ? undefined : tick - 1 - age;
  }

  /** Whether the predicted move is ordinary motion. Only the real engines may respawn or teleport a player. */
  private isOrdinaryMove(
    match: MatchView,
    player: number,
    lastInputTick: number,
    stateOf: PredictedState,
  ): boolean {
    const { layout, longestStep = Infinity } = this.options;
    for (let tick = lastInputTick; tick <= match.latest.tick; tick++) {
      const actors = match.frameAt(tick)?.actors;
      if (!actors || !isAlive(layout, actors, rowOf(actors.ids, player))) return false;
    }
    const squaredMove = positionColumns(layout).reduce((sum, axis) => sum + stateOf(axis) ** 2, 0);
    return squaredMove <= longestStep ** 2;
  }

  private writeStandIn({ columns }: Rows, row: number, values: number[]): void {
    this.specs.forEach((spec, at) => (columns[at]!.values[row] = standInInput(spec, values[at]!)));
  }
}
