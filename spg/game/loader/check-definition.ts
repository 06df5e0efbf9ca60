import { InputError, parseDocument, suggest } from '../../../aif/sdk/index.js';
import { checkColumns, likelySlips, parseLayout } from '../check-layout.js';
import type { Controls, GameDefinition } from '../game.js';
import type { Layout } from '../layout.generated.js';
import { positionColumns } from '../layout.js';

const MAX_TICK_RATE = 1000;

const ID = { type: 'integer', minimum: 0 };
const BINDING = {
  type: 'object',
  required: ['inputID', 'input'],
  additionalProperties: false,
  properties: { inputID: ID, input: { type: 'string' }, scale: { type: 'number' } },
};
const CONTROLS = {
  type: 'object',
  required: ['controllerID', 'bindings'],
  properties: { controllerID: ID, bindings: { type: 'array', items: BINDING } },
};
const DEFINITION = {
  type: 'object',
  required: ['layout', 'controls'],
  properties: {
    layout: { type: 'object', required: ['inputs'] },
    controls: { type: 'array', items: CONTROLS },
    mapSchema: { type: 'object' },
  },
};

function asJson(value: unknown): Uint8Array {
  return Buffer.from(JSON.stringify(value));
}

function checkLayout(place: string, given: Layout): void {
  const { mapping: _mapping, ...layout } = parseLayout(place, asJson(given));
  checkColumns(place, layout);
  const [slip] = likelySlips(place, layout);
  if (slip !== undefined) throw new InputError(slip);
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
    bindings.forEach(({ inputID, input, scale }, at) => {
      const refusal = (cause: string): InputError =>
        new InputError(`${place}[${index}].bindings[${at}]: ${cause}`);
      if (!inputs.includes(input))
        throw refusal(`the layout has no input "${input}". ${suggest(input, inputs)}`);
      if (scale === 0) throw refusal('its scale is 0. Give another, or remove the binding.');
      const first = bindings.findIndex((other) => other.input === input || other.inputID === inputID);
      if (index === 0 && first < at)
        throw refusal(
          `shares an input or inputID with bindings[${first}]. Bots play on the first controller, so it binds each only once. Put another first.`,
        );
    });
  });
}

/** Throws an `InputError` unless what `file` exports is a game. Nothing of the game is run. */
export function checkDefinition(file: string, exported: unknown): asserts exported is GameDefinition {
  const { layout, controls, mapSchema, create } = (exported ?? {}) as Record<keyof GameDefinition, never>;
  if (typeof create !== 'function')
    throw new InputError(
      `${file}: its default export has no function "create". Export { layout, controls, create }.`,
    );
  parseDocument(file, asJson({ layout, controls, mapSchema }), DEFINITION);
  checkLayout(`${file}: layout`, layout);
  checkControls(`${file}: controls`, controls, Object.keys((layout as Layout).inputs));
}
