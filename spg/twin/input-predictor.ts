import { InputBuffer, type SavedInputs } from '../../netcode/input-buffer.js';
import { Bindings } from '../controllers/bindings.js';
import type { GameDefinition } from '../game/game.js';
import { standInInput } from '../game/layout.js';
import { INPUT_HISTORY_TICKS, InputFeatures } from '../learning/input-features.js';
import { FINEST_STEP } from '../learning/state-encoding.js';
import { emptyRows, Origin } from '../messages/frame.js';
import type { CD, GMStar, GS, Rows } from '../messages/wire.generated.js';
import { MAX_PREDICTED_TICKS } from '../server/timeline.js';
import { REHEARSAL_PLAYERS, rehearsalState } from '../warm-up.js';
import type { Network } from './open-network.js';

export interface InputPredictorSnapshot {
  inputs: SavedInputs;
  last: GMStar | undefined;
}

/**
 * GSE-AI's logic: every player's input for the tick after the last GS, from real input up to that GS alone.
 * With no network it repeats the last input.
 */
export class InputPredictor {
  private readonly features: InputFeatures;
  private readonly bindings: Bindings;
  private readonly buffer: InputBuffer;
  private last: GMStar | undefined;

  constructor(
    definition: Pick<GameDefinition, 'layout' | 'controls'>,
    players: number,
    private readonly network: Network | undefined,
  ) {
    this.features = new InputFeatures(definition.layout);
    this.bindings = new Bindings(definition);
    this.buffer = new InputBuffer(players, this.features.specs.length);
  }

  snapshot(): InputPredictorSnapshot {
    const { last } = this;
    return {
      inputs: this.buffer.snapshot((last?.tick ?? 0) - MAX_PREDICTED_TICKS - INPUT_HISTORY_TICKS),
      last,
    };
  }

  restore({ inputs, last }: InputPredictorSnapshot): void {
    this.buffer.restore(inputs);
    this.last = last;
  }

  receiveState(state: GS): GMStar {
    return this.predict(state, 0);
  }

  /** Predicts the coming tick again if late input has brought news of a player who is still missing for it. */
  receiveControllerData(data: CD): GMStar | undefined {
    const { last, buffer } = this;
    const knownTick = last?.state.frame.tick;
    const late: number[] = [];
    this.bindings.read(data, (player, tick, values) => {
      if (buffer.put(player, tick, values, knownTick ?? tick) && tick <= (knownTick ?? -1)) late.push(player);
    });
    return last && late.some((player) => !buffer.has(player, last.tick))
      ? this.predict(last.state, last.revision + 1)
      : undefined;
  }

  private predict(state: GS, revision: number): GMStar {
    const tick = state.frame.tick + 1;
    this.last = { tick, revision, inputs: this.predictInputs(state.frame.inputs.ids, tick), state };
    return this.last;
  }

  private predictInputs(players: Uint32Array, tick: number): Rows {
    const { features, buffer } = this;
    const { specs, predicted, featureCount, outputCount } = features;
    const inputs = emptyRows(
      players,
      specs.map(({ name }) => name),
    );
    const batch = new Float32Array(this.network ? players.length * featureCount : 0);
    players.forEach((player, row) => {
      const ahead = 1 + (buffer.ageAt(player, tick - 1, MAX_PREDICTED_TICKS - 1) ?? MAX_PREDICTED_TICKS);
      inputs.ages[row] = ahead;
      inputs.origins[row] = ahead > MAX_PREDICTED_TICKS ? Origin.neutral : Origin.twinInput;
      if (!this.network || ahead > MAX_PREDICTED_TICKS) return;
      const read = (input: number, into: Float32Array): void =>
        buffer.copyHistory(player, tick - ahead, input, into);
      features.write(read, batch, row * featureCount);
    });
    const outputs = this.network?.(batch, players.length);
    specs.forEach((spec, input) => {
      const { values } = inputs.columns[input]!;
      const step = FINEST_STEP * (spec.max - spec.min);
      const at = predicted.indexOf(input);
      players.forEach((player, row) => {
        const ahead = inputs.ages[row]!;
        let guess = ahead > MAX_PREDICTED_TICKS ? spec.neutral : buffer.value(player, tick - ahead, input);
        if (outputs && at >= 0 && ahead <= MAX_PREDICTED_TICKS) {
          const output = outputs[row * outputCount + features.outputAt(ahead, at)]!;
          guess = Math.round(features.toInput(input, guess, output) / step) * step;
        }
        values[row] = standInInput(spec, guess);
      });
    });
    return inputs;
  }
}

/** A predictor of its own, fed with noise one tick a call. */
export function rehearseInputPrediction(
  definition: Pick<GameDefinition, 'layout' | 'controls'>,
  network: Network | undefined,
): (tick: number) => void {
  const predictor = new InputPredictor(definition, REHEARSAL_PLAYERS, network);
  const bindings = new Bindings(definition);
  return (tick) => {
    const state = rehearsalState(definition.layout, tick);
    const { ids, columns } = state.frame.inputs;
    const rows = [...ids].map((player) => ({
      player,
      tick,
      values: columns.map(({ values }) => values[player]!),
    }));
    predictor.receiveControllerData({ blocks: [bindings.write(rows)] });
    predictor.receiveState(state);
  };
}
