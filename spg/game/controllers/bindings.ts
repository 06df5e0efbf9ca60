import type { Controls, GameDefinition } from '../game.js';
import { type InputSpec, inputSpecs, legalInput } from '../layout.js';
import type { CD, ControllerBlock } from '../messages/wire.generated.js';

/** One player's input for one tick, in the layout's order. */
export interface TickInput {
  player: number;
  tick: number;
  values: ArrayLike<number>;
}

/** Translates between Controller Data and a game's own inputs. */
export class Bindings {
  private readonly specs: InputSpec[];
  private readonly controls: Controls[];

  constructor({ layout, controls }: Pick<GameDefinition, 'layout' | 'controls'>) {
    this.specs = inputSpecs(layout);
    this.controls = controls;
  }

  /** Calls `take` with each row. `values` is used again for the next one. A controller with no bindings is skipped. */
  read({ blocks }: CD, take: (player: number, tick: number, values: Float32Array) => void): void {
    const { specs } = this;
    const values = new Float32Array(specs.length);
    for (const block of blocks) {
      const controls = this.controls.find(({ controllerID }) => controllerID === block.controllerID);
      if (!controls) continue;
      const sources = controls.bindings.flatMap(({ inputID, input, scale = 1, component = 0 }) => {
        const readings = block.inputs.find((candidate) => candidate.inputID === inputID)?.values;
        if (!readings) return [];
        const size = Math.max(1, Math.floor(readings.length / block.ticks.length));
        return component < size ? [{ readings, size, component, scale, index: this.indexOf(input) }] : [];
      });
      for (let row = 0; row < block.ticks.length; row++) {
        for (let index = 0; index < specs.length; index++) values[index] = 0;
        for (let each = 0; each < sources.length; each++) {
          const { readings, size, component, scale, index } = sources[each]!;
          values[index]! += scale * (readings[row * size + component] || 0);
        }
        for (let index = 0; index < specs.length; index++)
          values[index] = legalInput(specs[index]!, values[index]!);
        take(block.playerIDs[row]!, block.ticks[row]!, values);
      }
    }
  }

  /** The Controller Data that gives these inputs on the game's first controller, with one client for each player. */
  write(rows: TickInput[]): ControllerBlock {
    const { controllerID, bindings } = this.controls[0]!;
    const playerIDs = new Uint32Array(rows.map(({ player }) => player));
    const inputs: ControllerBlock['inputs'] = [];
    for (const { inputID, input, scale = 1, component, size = component === undefined ? 1 : 3 } of bindings) {
      const index = this.indexOf(input);
      let column = inputs.find((other) => other.inputID === inputID);
      if (!column) inputs.push((column = { inputID, values: new Float32Array(rows.length * size) }));
      for (let row = 0; row < rows.length; row++)
        column.values[row * size + (component ?? 0)] = rows[row]!.values[index]! / scale;
    }
    return {
      controllerID,
      clientIDs: playerIDs,
      playerIDs,
      ticks: new Int32Array(rows.map(({ tick }) => tick)),
      inputs,
    };
  }

  private indexOf(input: string): number {
    const index = this.specs.findIndex(({ name }) => name === input);
    if (index < 0)
      throw new Error(`the game binds a controller to "${input}", which its layout does not declare`);
    return index;
  }
}
