// Chooses a tick's inputs: the real one, or else the twin's, the last one again, or a controller that is let go.
import type { InputBuffer } from '../../../netcode/input-buffer.js';
import type { Layout } from '../../game/layout.generated.js';
import { type InputSpec, inputSpecs, isAlive, positionColumns, standInInput } from '../../game/layout.js';
import { emptyRows, MAX_AGE, Origin, pickRows, rowOf } from '../../game/messages/frame.js';
import type { Column, People, Rows } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS } from '../../game/timeline.js';
import { toStateCorrection } from './state-correction.js';
import type { MatchView, PredictedTick, PredictionNeed, TwinSource } from './twin-source.js';

export interface SelectedInputs {
  inputs: Rows;
  /** For each player whose input is missing, what repeating the last one gives. */
  repeatLast: Rows;
  /** Whether the twin had answered for every player who needed it. */
  hadPrediction: boolean;
  stateCorrection?: Column[];
}

export class InputSelector {
  /** The players whom the twin stands in for although their input is there. */
  corrected = new Set<number>();
  people: People['people'] = [];
  private readonly specs: InputSpec[];

  constructor(
    private readonly options: {
      layout: Layout;
      correction: 'input' | 'state';
      longestStep?: number;
      twin?: TwinSource;
    },
    private readonly buffer: InputBuffer,
  ) {
    this.specs = inputSpecs(options.layout);
  }

  /** Who needs the twin for the tick after the latest, as things stand. */
  needs(match: MatchView): PredictionNeed[] {
    const { tick: now, inputs } = match.latest;
    const needs: PredictionNeed[] = [];
    for (const player of inputs.ids) {
      const isCorrected = this.corrected.has(player);
      const tick =
        isCorrected || !this.buffer.has(player, now + 1) ? this.heardTick(player, now + 1) : undefined;
      const heard = tick === undefined ? undefined : match.frameAt(tick)?.inputs;
      if (!heard) continue;
      const isMended = heard.origins[rowOf(heard.ids, player)] === Origin.real;
      needs.push({
        player,
        tick: tick!,
        isMended,
        wantsState: isCorrected || this.options.correction === 'state',
      });
    }
    return needs;
  }

  choose(match: MatchView): SelectedInputs {
    const previous = match.latest;
    const { specs, buffer } = this;
    const { layout, correction, twin } = this.options;
    const [tick, { ids, ages }] = [previous.tick + 1, previous.inputs];
    const inputs = emptyRows(ids, Object.keys(layout.inputs));
    const [missing, corrected]: [number[], number[]] = [[], []];
    ids.forEach((player, row) => {
      const age = buffer.ageAt(player, tick, MAX_PREDICTED_TICKS);
      const isCorrected = age !== undefined && this.corrected.has(player);
      if (age === 0 && !isCorrected) return this.takeRealInput(inputs, row, tick);
      (isCorrected ? corrected : missing).push(row);
      inputs.origins[row] = isCorrected
        ? Origin.corrected
        : age === undefined
          ? Origin.neutral
          : Origin.repeated;
      inputs.ages[row] = age ?? Math.min(MAX_AGE, ages[row]! + 1);
      this.standIn(
        inputs,
        row,
        specs.map((spec, at) => (age === undefined ? spec.neutral : buffer.value(player, tick - age, at))),
      );
    });
    const repeatLast = pickRows(inputs, missing);

    let hadPrediction = true;
    const states = new Map<number, NonNullable<PredictedTick['stateOf']>>();
    for (const row of [...missing, ...corrected]) {
      const [player, isCorrected] = [ids[row]!, inputs.origins[row] === Origin.corrected];
      const heardTick = this.heardTick(player, tick);
      if (heardTick === undefined) continue;
      const guess = twin?.predictionFor(player, heardTick, tick);
      const wantsState = isCorrected || correction === 'state';
      hadPrediction &&= guess !== undefined && (!wantsState || guess.stateOf !== undefined);
      if (!guess) continue;
      if (wantsState && guess.stateOf && this.isMotion(match, player, heardTick, guess.stateOf))
        states.set(player, guess.stateOf);
      if (!isCorrected) inputs.origins[row] = states.has(player) ? Origin.twinState : Origin.twinInput;
      this.standIn(inputs, row, guess.inputs);
    }
    const stateCorrection =
      states.size > 0 ? toStateCorrection(layout, previous.actors.ids, states) : undefined;
    return { inputs, repeatLast, hadPrediction, stateCorrection };
  }

  takeRealInput(inputs: Rows, row: number, tick: number): void {
    inputs.origins[row] = Origin.real;
    inputs.ages[row] = 0;
    inputs.columns.forEach(({ values }, at) => (values[row] = this.buffer.value(inputs.ids[row]!, tick, at)));
  }

  /** The tick that the twin predicts this one from. Undefined if that is too long ago, or the player has it switched off. */
  private heardTick(player: number, tick: number): number | undefined {
    const isOff = this.people.some((person) => person.player === player && !person.wantsTwin);
    const age =
      isOff && !this.corrected.has(player)
        ? undefined
        : this.buffer.ageAt(player, tick - 1, MAX_PREDICTED_TICKS - 1);
    return age === undefined ? undefined : tick - 1 - age;
  }

  /** Whether the twin's move is plain motion. A respawn or a teleport that it expects is for the real engines to make. */
  private isMotion(
    match: MatchView,
    player: number,
    heardTick: number,
    stateOf: (column: string) => number,
  ): boolean {
    const { layout, longestStep = Infinity } = this.options;
    for (let tick = heardTick; tick <= match.latest.tick; tick++) {
      const actors = match.frameAt(tick)?.actors;
      if (!actors || !isAlive(layout, actors, rowOf(actors.ids, player))) return false;
    }
    return (
      positionColumns(layout).reduce((squared, axis) => squared + stateOf(axis) ** 2, 0) <= longestStep ** 2
    );
  }

  private standIn({ columns }: Rows, row: number, values: number[]): void {
    this.specs.forEach((spec, at) => (columns[at]!.values[row] = standInInput(spec, values[at]!)));
  }
}
