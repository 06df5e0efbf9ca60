import { InputError, parseDocument, type Resource } from '../../aif/sdk/index.js';
import schema from '../../schemas/controller.schema.json' with { type: 'json' };
import type { Controller } from './controller.generated.js';

/** By `controllerID`. */
export type ControllerTable = Map<number, Controller>;

/** Reads every JSON file of a folder as one controller. */
export async function readControllerTable(folder: Resource): Promise<ControllerTable> {
  const table: ControllerTable = new Map();
  for (const { path } of folder.files.filter((file) => /\.json$/i.test(file.path))) {
    const name = folder.describe(path);
    const controller = parseDocument<Controller>(name, await folder.read(path), schema);
    const { controllerID, inputs } = controller;
    const other = table.get(controllerID);
    if (other)
      throw new InputError(`${name}: controllerID: "${other.name}" has ${controllerID} too. Change one.`);
    const twin = inputs.findIndex(
      ({ inputID }, at) => inputs.findIndex((first) => first.inputID === inputID) < at,
    );
    if (twin >= 0)
      throw new InputError(`${name}: inputs[${twin}].inputID: an earlier input has it too. Change one.`);
    controller.exclusive?.forEach((ids, at) => {
      const stray = ids.find(
        (id) => !inputs.some(({ inputID, kind }) => inputID === id && kind === 'digital'),
      );
      if (stray !== undefined)
        throw new InputError(
          `${name}: exclusive[${at}]: no digital input has the inputID ${stray}. Take it out.`,
        );
    });
    table.set(controllerID, controller);
  }
  if (table.size === 0)
    throw new InputError(`${folder.name}: holds no controller. Give a folder of JSON files.`);
  return table;
}
