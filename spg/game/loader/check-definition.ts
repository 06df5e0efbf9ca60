import { InputError, parseDocument, suggest } from '../../../aif/sdk/index.js';
import { checkColumns, likelyTypos, parseLayout } from '../check-layout.js';
import type { Controls, GameDefinition } from '../game.js';
import type { Layout } from '../layout.generated.js';
import { positionColumns } from '../layout.js';

const MAX_TICK_RATE = 1000;

const ID_SCHEMA = { type: 'integer', minimum: 0 };
const BINDING_SCHEMA = {
  type: 'object',
  required: ['inputID', 'input'],
  additionalProperties: false,
  properties: { inputID: ID_SCHEMA, input: { type: 'string' }, scale: { type: 'number' } },
};
const CONTROLS_SCHEMA = {
  type: 'object',
  required: ['controllerID', 'bindings'],
  properties: { controllerID: ID_SCHEMA, bindings: { type: 'array', items: BINDING_SCHEMA } },
};
const DEFINITION_SCHEMA = {
  type: 'object',
  required: ['layout', 'controls'],
  properties: {
    layout: { type: 'object', required: ['inputs'] },
    controls: { type: 'array', items: CONTROLS_SCHEMA },
    mapSchema: { type: 'object' },
  },
};

function asJson(value: unknown): Uint8Array {
  return Buffer.from(JSON.stringify(value));
}

function checkLayout(place: string, declared: Layout): void {
  const { mapping: _mapping, ...layout } = parseLayout(place, asJson(declared));
  checkColumns(place, layout);
  const [typo] = likelyTypos(place, layout);
  if (typo !== undefined) throw new InputError(typo);
  if (layout.tickRate < 1 || layout.tickRate > MAX_TICK_RATE)
    throw new InputError(
      `${place}: tickRate: must be from 1 to ${MAX_TICK_RATE}, but is ${layout.tickRate}.`,
    );
  if (Object.keys(layout.inputs).length === 0)
    throw new InputError(`${place}: inputs: is empty. Declare one.`);
  if (positionColumns(layout).length === 0)
    throw new InputError(`${place}: state: has no column of the kind "position". Declare one.`);
}

function checkControls(place: string, controls: Controls[], inputs: string[]): void {
  if (controls.length === 0) throw new InputError(`${place}: is empty. Bind a controller, such as GAMEPAD.`);
  controls.forEach(({ controllerID, bindings }, index) => {
    if (controls.findIndex((other) => other.controllerID === controllerID) < index)
      throw new InputError(
        `${place}[${index}]: binds controller ${controllerID} a second time. Join the two.`,
      );
    bindings.forEach(({ inputID, input, scale }, bindingIndex) => {
      const bindingError = (cause: string): InputError =>
        new InputError(`${place}[${index}].bindings[${bindingIndex}]: ${cause}`);
      if (!inputs.includes(input))
        throw bindingError(`the layout has no input "${input}". ${suggest(input, inputs)}`);
      if (scale === 0) throw bindingError('its scale is 0. Give another, or remove the binding.');
      const first = bindings.findIndex((other) => other.input === input || other.inputID === inputID);
      if (index === 0 && first < bindingIndex)
        throw bindingError(
          `shares an input or inputID with bindings[${first}]. Bots play on the first controller, so it binds each only once. Put another first.`,
        );
    });
  });
}

/** Throws an `InputError` unless what `file` exports is a game. It calls none of the game's functions. */
export function checkDefinition(file: string, exported: unknown): asserts exported is GameDefinition {
  const { layout, controls, mapSchema, create } = (exported ?? {}) as Record<keyof GameDefinition, never>;
  if (typeof create !== 'function')
    throw new InputError(
      `${file}: its default export has no function "create". Export { layout, controls, create }.`,
    );
  parseDocument(file, asJson({ layout, controls, mapSchema }), DEFINITION_SCHEMA);
  checkLayout(`${file}: layout`, layout);
  checkControls(`${file}: controls`, controls, Object.keys((layout as Layout).inputs));
}
