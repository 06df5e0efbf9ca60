import { InputError, parseDocument, type Resource } from '../../../aif/sdk/index.js';
import controllerSchema from '../../../schemas/controller.schema.json' with { type: 'json' };
import mappingsSchema from '../../../schemas/sdl-mappings.schema.json' with { type: 'json' };
import type { Controller } from './controller.generated.js';
import { parseMapping, type SdlMapping } from './sdl/mapping.js';
import type { SdlMappings } from './sdl/mappings.generated.js';
import { padOf } from './sdl/pad.js';
import { sizeOf } from './validate-block.js';

/** The controllers by `controllerID`. */
export type ControllerTable = Map<number, Controller>;

/** A controller, and where it comes from. */
export interface ControllerEntry {
  controller: Controller;
  /** The path of its file within the folder. */
  path: string;
  /** The prefix that locates one of its fields in an error message. */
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
  const duplicate = inputs.findIndex(
    ({ inputID }, index) => inputs.findIndex((first) => first.inputID === inputID) < index,
  );
  if (duplicate >= 0)
    throw new InputError(`${place}inputs[${duplicate}].inputID: an earlier input has it too. Change one.`);
  exclusive?.forEach((ids, index) => {
    const unknownId = ids.find(
      (id) => !inputs.some(({ inputID, kind }) => inputID === id && kind === 'digital'),
    );
    if (unknownId !== undefined)
      throw new InputError(
        `${place}exclusive[${index}]: no digital input has the inputID ${unknownId}. Take it out.`,
      );
  });
}

function entriesOfFile(name: string, path: string, bytes: Uint8Array): ControllerEntry[] {
  const document = parseDocument<Controller | SdlMappings>(name, bytes, FILE_SCHEMA);
  if (!('sdlMappings' in document)) {
    checkInputs(document, `${name}: `);
    return [{ controller: document, path, place: `${name}: ` }];
  }
  return document.sdlMappings.map(({ controllerID, mapping }, index) => {
    const place = `${name}: sdlMappings[${index}].`;
    const sdl = parseMapping(mapping);
    if (typeof sdl === 'string') throw new InputError(`${place}mapping: ${sdl}`);
    return { controller: padOf(controllerID, sdl), path, place, sdl };
  });
}

/**
 * Reads the controllers of a folder, whose ids must be unique. A JSON file holds one controller, or many SDL
 * mappings.
 */
export async function readControllerEntries(folder: Resource): Promise<ControllerEntry[]> {
  const entries = new Map<number, ControllerEntry>();
  for (const { path } of folder.files.filter((file) => /\.json$/i.test(file.path))) {
    for (const entry of entriesOfFile(folder.describe(path), path, await folder.read(path))) {
      const { controllerID } = entry.controller;
      const other = entries.get(controllerID);
      if (other)
        throw new InputError(
          `${entry.place}controllerID: "${other.controller.name}" has ${controllerID} too, in ${other.path}. Change one.`,
        );
      entries.set(controllerID, entry);
    }
  }
  return [...entries.values()];
}

function checkPlaysAs(
  { controller: { playsAs, inputs, name }, place }: ControllerEntry,
  entries: Map<number, ControllerEntry>,
): void {
  if (playsAs === undefined) return;
  const target = entries.get(playsAs);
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

/** Builds the table, after checking each entry's `playsAs` against the others. */
export function tableOf(entries: ControllerEntry[]): ControllerTable {
  const byId = new Map(entries.map((entry) => [entry.controller.controllerID, entry]));
  for (const entry of entries) checkPlaysAs(entry, byId);
  return new Map(entries.map(({ controller }) => [controller.controllerID, controller]));
}

/** Reads and validates a folder as a match does. */
export async function readControllers(
  folder: Resource,
): Promise<{ entries: ControllerEntry[]; table: ControllerTable }> {
  const entries = await readControllerEntries(folder);
  if (entries.length === 0)
    throw new InputError(
      `${folder.name}: holds no controller. Give a folder of JSON files, such as "aif controllers import" makes.`,
    );
  return { entries, table: tableOf(entries) };
}

export async function readControllerTable(folder: Resource): Promise<ControllerTable> {
  return (await readControllers(folder)).table;
}
