// A controller with `playsAs` is checked as itself, and reaches the game as the one that it names.
import type { Controls } from '../game.js';
import type { ControllerBlock } from '../messages/wire.generated.js';
import type { ControllerTable } from './table.js';

/** The table in which each controller that the game has bindings for plays as itself. */
export function tableForGame(table: ControllerTable, controls: Controls[]): ControllerTable {
  const result = new Map(table);
  for (const { controllerID } of controls) {
    const controller = table.get(controllerID);
    if (controller) result.set(controllerID, { ...controller, playsAs: undefined });
  }
  return result;
}

/** The block as the controller that it plays as would have sent it, without the inputs which that one lacks. */
export function applyPlaysAs(block: ControllerBlock, table: ControllerTable): ControllerBlock {
  const controllerID = table.get(block.controllerID)?.playsAs;
  if (controllerID === undefined) return block;
  const { inputs } = table.get(controllerID)!;
  return {
    ...block,
    controllerID,
    inputs: block.inputs.filter(({ inputID }) => inputs.some((input) => input.inputID === inputID)),
  };
}
