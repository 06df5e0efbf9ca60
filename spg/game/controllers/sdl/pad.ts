import type { Controller, ControllerInput } from '../controller.generated.js';
import { GAMEPAD } from '../standard.js';
import { ELEMENTS } from './elements.js';
import type { SdlBinding, SdlMapping, SdlSource } from './mapping.js';

const INPUTS = [...ELEMENTS.values()];
const OPPOSITE_DIRECTIONS = [
  ['dpup', 'dpdown'],
  ['dpleft', 'dpright'],
].map((names) => names.map((name) => ELEMENTS.get(name)!.inputID));
/** Up and down, or right and left, in either order. */
const OPPOSITE_HAT_MASKS = ['1,4', '4,1', '2,8', '8,2'];

/** Whether two sources are opposite directions of one hat or axis, which nobody can press together. */
function areOpposite(a: SdlSource, b: SdlSource): boolean {
  if (a.index !== b.index) return false;
  if (a.kind === 'hat' && b.kind === 'hat') return OPPOSITE_HAT_MASKS.includes(`${a.mask},${b.mask}`);
  if (a.kind !== 'axis' || b.kind !== 'axis' || a.inverted || b.inverted) return false;
  return a.half !== undefined && b.half !== undefined && a.half !== b.half;
}

/** Narrows the range of a stick's axis if only one half of it is bound. */
function withReachableRange(input: ControllerInput, bindings: SdlBinding[]): ControllerInput {
  if (bindings.every(({ half }) => half === '+')) return { ...input, min: 0 };
  return bindings.every(({ half }) => half === '-') ? { ...input, max: 0 } : input;
}

/** Makes the controller for an SDL mapping, with those of the Gamepad's inputs that the mapping binds. */
export function padOf(controllerID: number, { name, guid, bindings }: SdlMapping): Controller {
  const bindingsByInput: SdlBinding[][] = [];
  for (const binding of bindings) (bindingsByInput[binding.inputID] ??= []).push(binding);
  return {
    version: 1,
    controllerID,
    name: name || guid,
    playsAs: GAMEPAD.controllerID,
    inputs: INPUTS.filter(({ inputID }) => bindingsByInput[inputID]).map((input) =>
      withReachableRange(input, bindingsByInput[input.inputID]!),
    ),
    // Directions on separate buttons, as on a dance mat, can be pressed together by an honest player.
    exclusive: OPPOSITE_DIRECTIONS.filter(([one, other]) =>
      bindingsByInput[one!]?.every((a) =>
        bindingsByInput[other!]?.every((b) => areOpposite(a.source, b.source)),
      ),
    ),
  };
}
