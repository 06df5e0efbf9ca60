import type { Controller, ControllerInput } from '../controller.generated.js';
import { GAMEPAD } from '../standard.js';
import { ELEMENTS } from './elements.js';
import type { SdlBinding, SdlMapping, SdlSource } from './mapping.js';

const INPUTS = [...ELEMENTS.values()];
const OPPOSITES = [
  ['dpup', 'dpdown'],
  ['dpleft', 'dpright'],
].map((names) => names.map((name) => ELEMENTS.get(name)!.inputID));

function areOpposite(a: SdlSource, b: SdlSource): boolean {
  if (a.index !== b.index) return false;
  if (a.kind === 'hat' && b.kind === 'hat')
    return ['1,4', '4,1', '2,8', '8,2'].includes(`${a.mask},${b.mask}`);
  if (a.kind !== 'axis' || b.kind !== 'axis' || a.inverted || b.inverted) return false;
  return a.half !== undefined && b.half !== undefined && a.half !== b.half;
}

/** A stick of which one half is bound cannot reach the other. */
function withReach(input: ControllerInput, bindings: SdlBinding[]): ControllerInput {
  if (bindings.every(({ half }) => half === '+')) return { ...input, min: 0 };
  return bindings.every(({ half }) => half === '-') ? { ...input, max: 0 } : input;
}

/** A pad with those of the Gamepad's inputs that the mapping binds. */
export function padOf(controllerID: number, { name, guid, bindings }: SdlMapping): Controller {
  const bound: SdlBinding[][] = [];
  for (const binding of bindings) (bound[binding.inputID] ??= []).push(binding);
  return {
    version: 1,
    controllerID,
    name: name || guid,
    playsAs: GAMEPAD.controllerID,
    inputs: INPUTS.filter(({ inputID }) => bound[inputID]).map((input) =>
      withReach(input, bound[input.inputID]!),
    ),
    // Directions on separate buttons, as on a dance mat, can be pressed together by an honest player.
    exclusive: OPPOSITES.filter(([one, other]) =>
      bound[one!]?.every((a) => bound[other!]?.every((b) => areOpposite(a.source, b.source))),
    ),
  };
}
