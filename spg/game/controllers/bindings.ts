import type { Controls, GameDefinition } from '../game.js';
import { type InputSpec, inputSpecs, legalInput } from '../layout.js';
import type { CD, ControllerBlock } from '../messages/wire.generated.js';

/** Inputs of the game, with a row for each player and tick. */
export interface InputRows {
  players: Uint32Array;
  ticks: Int32Array;
  /** The values of one row after another, each in the layout's order. */
  values: Float64Array;
}

/** A column of a block that is bound to one of the game's inputs. */
interface BoundColumn {
  /** The column has `size` values in each row, of which the binding reads the one at `component`. */
  readings: Float32Array;
  size: number;
  component: number;
  scale: number;
  /** The index of the game's input in the layout. */
  index: number;
}

/** Translates between Controller Data and a game's own inputs. */
export class Bindings {
  private readonly specs: InputSpec[];
  private readonly controls: Controls[];

  constructor({ layout, controls }: Pick<GameDefinition, 'layout' | 'controls'>) {
    this.specs = inputSpecs(layout);
    this.controls = controls;
  }

  /**
   * Calls `onRow` with the game's inputs for each row. `values` is reused for the next row. The blocks of a controller
   * that the game does not bind are skipped.
   */
  read({ blocks }: CD, onRow: (player: number, tick: number, values: Float32Array) => void): void {
    const { specs } = this;
    const values = new Float32Array(specs.length);
    for (const block of blocks) {
      const controls = this.controls.find(({ controllerID }) => controllerID === block.controllerID);
      if (!controls) continue;
      const sources = this.sourcesIn(block, controls);
      for (let row = 0; row < block.ticks.length; row++) {
        for (let index = 0; index < specs.length; index++) values[index] = 0;
        for (let source = 0; source < sources.length; source++) {
          const { readings, size, component, scale, index } = sources[source]!;
          values[index]! += scale * (readings[row * size + component] || 0);
        }
        for (let index = 0; index < specs.length; index++)
          values[index] = legalInput(specs[index]!, values[index]!);
        onRow(block.playerIDs[row]!, block.ticks[row]!, values);
      }
    }
  }

  /** The Controller Data that gives these inputs on the game's first controller, with one client for each player. */
  write({ players, ticks, values }: InputRows): ControllerBlock {
    const { controllerID, bindings } = this.controls[0]!;
    const width = this.specs.length;
    const inputs: ControllerBlock['inputs'] = [];
    for (const { inputID, input, scale = 1, component, size = component === undefined ? 1 : 3 } of bindings) {
      const index = this.indexOf(input);
      let readings = inputs.find((other) => other.inputID === inputID)?.values;
      if (!readings) {
        readings = new Float32Array(ticks.length * size);
        inputs.push({ inputID, values: readings });
      }
      const offset = component ?? 0;
      for (let row = 0; row < ticks.length; row++)
        readings[row * size + offset] = values[row * width + index]! / scale;
    }
    return { controllerID, clientIDs: players, playerIDs: players, ticks, inputs };
  }

  private sourcesIn(block: ControllerBlock, { bindings }: Controls): BoundColumn[] {
    return bindings.flatMap(({ inputID, input, scale = 1, component = 0 }) => {
      const readings = block.inputs.find((candidate) => candidate.inputID === inputID)?.values;
      if (!readings) return [];
      const size = Math.max(1, Math.floor(readings.length / block.ticks.length));
      return component < size ? [{ readings, size, component, scale, index: this.indexOf(input) }] : [];
    });
  }

  private indexOf(input: string): number {
    const index = this.specs.findIndex(({ name }) => name === input);
    if (index < 0)
      throw new Error(`the game binds a controller to "${input}", which its layout does not declare`);
    return index;
  }
}
