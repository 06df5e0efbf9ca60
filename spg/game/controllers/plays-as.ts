// A controller with `playsAs` is an alias: its input is validated against its own entry, and then reaches the game as
// if it came from the controller that `playsAs` names.
import type { Controls } from '../game.js';
import type { ControllerBlock } from '../messages/wire.generated.js';
import type { ControllerTable } from './table.js';

/** Removes `playsAs` from each controller that the game binds itself. */
export function tableForGame(table: ControllerTable, controls: Controls[]): ControllerTable {
  const result = new Map(table);
  for (const { controllerID } of controls) {
    const controller = table.get(controllerID);
    if (controller) result.set(controllerID, { ...controller, playsAs: undefined });
  }
  return result;
}

/** Rewrites a block as one of the controller that it plays as, and drops the inputs that this controller lacks. */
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
