import { InputBuffer } from '../../../../netcode/input-buffer.js';
import { Bindings } from '../../../game/controllers/bindings.js';
import type { GameDefinition } from '../../../game/game.js';
import { type InputSpec, inputSpecs, standInInput } from '../../../game/layout.js';
import { emptyRows, Origin } from '../../../game/messages/frame.js';
import type { CD, Rows } from '../../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS } from '../../../game/timeline.js';

function originOf(age: number | undefined): number {
  if (age === undefined) return Origin.neutral;
  return age === 0 ? Origin.real : Origin.repeated;
}

/** Every player's input. Each server receives all of it, so none is lost in a handover. */
export class PlayerInputs {
  private readonly specs: InputSpec[];
  private readonly buffer: InputBuffer;
  private readonly bindings: Bindings;

  constructor(definition: GameDefinition, players: number) {
    this.specs = inputSpecs(definition.layout);
    this.buffer = new InputBuffer(players, this.specs.length);
    this.bindings = new Bindings(definition);
  }

  receive(data: CD, currentTick: number): void {
    this.bindings.read(data, (player, tick, values) => this.buffer.put(player, tick, values, currentTick));
  }

  /**
   * The inputs of those actors that are players. A missing input repeats the last one, and becomes neutral
   * after a long gap.
   */
  rowsFor(actors: number[], tick: number): Rows {
    const { specs, buffer } = this;
    const players = new Uint32Array(actors.filter((id) => id < buffer.players)).sort();
    const rows = emptyRows(
      players,
      specs.map(({ name }) => name),
    );
    players.forEach((player, row) => {
      const age = buffer.ageAt(player, tick, MAX_PREDICTED_TICKS);
      rows.origins[row] = originOf(age);
      rows.ages[row] = age ?? MAX_PREDICTED_TICKS + 1;
      specs.forEach((spec, at) => {
        const last = age === undefined ? spec.neutral : buffer.value(player, tick - age, at);
        rows.columns[at]!.values[row] = age === 0 ? last : standInInput(spec, last);
      });
    });
    return rows;
  }
}
