import { InputError, parseDocument, type Resource } from '../../../aif/sdk/index.js';
import controllerSchema from '../../../schemas/controller.schema.json' with { type: 'json' };
import mappingsSchema from '../../../schemas/sdl-mappings.schema.json' with { type: 'json' };
import type { Controller } from './controller.generated.js';
import { parseMapping, type SdlMapping } from './sdl/mapping.js';
import type { SdlMappings } from './sdl/mappings.generated.js';
import { padOf } from './sdl/pad.js';
import { sizeOf } from './validate-block.js';

/** By `controllerID`. */
export type ControllerTable = Map<number, Controller>;

/** A controller, and where it comes from. */
export interface ControllerEntry {
  controller: Controller;
  /** Of its file, within the folder. */
  path: string;
  /** What goes before the name of one of its fields in a message. */
  place: string;
  sdl?: SdlMapping;
}

const FILE_SCHEMA = {
  $defs: controllerSchema.$defs,
  if: { type: 'object', required: ['sdlMappings'] },
  then: mappingsSchema,
  else: controllerSchema,
};

function checkInputs({ inputs, exclusive }: Controller, place: string): void {
  const twin = inputs.findIndex(
    ({ inputID }, at) => inputs.findIndex((first) => first.inputID === inputID) < at,
  );
  if (twin >= 0)
    throw new InputError(`${place}inputs[${twin}].inputID: an earlier input has it too. Change one.`);
  exclusive?.forEach((ids, at) => {
    const stray = ids.find((id) => !inputs.some(({ inputID, kind }) => inputID === id && kind === 'digital'));
    if (stray !== undefined)
      throw new InputError(
        `${place}exclusive[${at}]: no digital input has the inputID ${stray}. Take it out.`,
      );
  });
}

function entriesOfFile(name: string, path: string, bytes: Uint8Array): ControllerEntry[] {
  const document = parseDocument<Controller | SdlMappings>(name, bytes, FILE_SCHEMA);
  if (!('sdlMappings' in document)) {
    checkInputs(document, `${name}: `);
    return [{ controller: document, path, place: `${name}: ` }];
  }
  return document.sdlMappings.map(({ controllerID, mapping }, at) => {
    const place = `${name}: sdlMappings[${at}].`;
    const sdl = parseMapping(mapping);
    if (typeof sdl === 'string') throw new InputError(`${place}mapping: ${sdl}`);
    return { controller: padOf(controllerID, sdl), path, place, sdl };
  });
}

/** The controllers of a folder, each with an id of its own. A JSON file holds one, or many imported ones. */
export async function readControllerEntries(folder: Resource): Promise<ControllerEntry[]> {
  const rows = new Map<number, ControllerEntry>();
  for (const { path } of folder.files.filter((file) => /\.json$/i.test(file.path))) {
    for (const row of entriesOfFile(folder.describe(path), path, await folder.read(path))) {
      const { controllerID } = row.controller;
      const other = rows.get(controllerID);
      if (other)
        throw new InputError(
          `${row.place}controllerID: "${other.controller.name}" has ${controllerID} too, in ${other.path}. Change one.`,
        );
      rows.set(controllerID, row);
    }
  }
  return [...rows.values()];
}

function checkPlaysAs(
  { controller: { playsAs, inputs, name }, place }: ControllerEntry,
  rows: Map<number, ControllerEntry>,
): void {
  if (playsAs === undefined) return;
  const target = rows.get(playsAs);
  if (!target)
    throw new InputError(
      `${place}playsAs: the folder has no controller ${playsAs} for "${name}" to play as. Add it; the built-in ones are in controller-db/.`,
    );
  const { controller } = target;
  if (controller.playsAs !== undefined)
    throw new InputError(
      `${place}playsAs: "${controller.name}" has a playsAs itself. Name a controller that has none.`,
    );
  for (const input of inputs) {
    const other = controller.inputs.find(({ inputID }) => inputID === input.inputID);
    if (other && (other.kind !== input.kind || sizeOf(other) !== sizeOf(input)))
      throw new InputError(
        `${place}playsAs: "${name}" has ${input.name} as input ${input.inputID}, and ${target.path} has ${other.name}, of another kind or size. Change one.`,
      );
  }
}

/** Checks what the rows say of each other. */
export function tableOf(rows: ControllerEntry[]): ControllerTable {
  const byId = new Map(rows.map((row) => [row.controller.controllerID, row]));
  for (const row of rows) checkPlaysAs(row, byId);
  return new Map(rows.map(({ controller }) => [controller.controllerID, controller]));
}

/** The rows of a folder that a match would accept, and its table. */
export async function readControllers(
  folder: Resource,
): Promise<{ rows: ControllerEntry[]; table: ControllerTable }> {
  const rows = await readControllerEntries(folder);
  if (rows.length === 0)
    throw new InputError(
      `${folder.name}: holds no controller. Give a folder of JSON files, such as "aif controllers import" makes.`,
    );
  return { rows, table: tableOf(rows) };
}

export async function readControllerTable(folder: Resource): Promise<ControllerTable> {
  return (await readControllers(folder)).table;
}
