// Formats a controller for "aif controllers show".
import { formatTable, printable } from '../../../aif/sdk/tools.js';
import type { ControllerInput } from './controller.generated.js';
import type { SdlBinding, SdlSource } from './sdl/mapping.js';
import type { ControllerEntry, ControllerTable } from './table.js';
import { sizeOf } from './validate-block.js';

const HAT_DIRECTIONS = ['up', 'right', 'down', 'left'];

function describeSource(source: SdlSource): string {
  const name = `${source.kind} ${source.index}`;
  if (source.kind === 'button') return name;
  if (source.kind === 'hat')
    return `${name} ${HAT_DIRECTIONS.filter((_, bit) => source.mask & (1 << bit)).join(' and ') || 'centre'}`;
  return `${source.half ? `${source.half} half of ` : ''}${name}${source.inverted ? ', inverted' : ''}`;
}

function describeBinding({ half, source }: SdlBinding): string {
  return `${half ? `to ${half}1: ` : ''}${describeSource(source)}`;
}

function describeValues(input: ControllerInput): string {
  const { kind, min = -1, max = 1 } = input;
  if (kind === 'digital') return '0 or 1';
  return `${kind === 'motion' ? `${sizeOf(input)} of ` : ''}${min} to ${max}`;
}

export function describeController(
  { controller, sdl }: ControllerEntry,
  table: ControllerTable,
  file: string,
): string {
  const { controllerID, name, description, playsAs, inputs, exclusive = [] } = controller;
  const nameOf = (id: number): string => inputs.find(({ inputID }) => inputID === id)!.name;
  const fields: [string, string | undefined][] = [
    ['ID', String(controllerID)],
    ['Name', name],
    ['About', description],
    ['Plays as', playsAs === undefined ? undefined : `${table.get(playsAs)!.name} (${playsAs})`],
    ['Exclusive', exclusive.map((ids) => ids.map(nameOf).join(', ')).join('; ')],
    ['Platform', sdl?.platform],
    ['GUID', sdl?.guid],
    ['Fields', sdl?.fields.map((field) => `${field.name}:${field.value}`).join(', ')],
    ['File', file],
  ];
  const lines = fields.flatMap(([label, value]) => (value ? `${label.padEnd(11)}${printable(value)}\n` : []));
  const headings = ['>INPUT', 'NAME', 'KIND', 'VALUES', ...(sdl ? ['FROM'] : [])];
  const cells = inputs.map((input) => {
    const row = [input.inputID, input.name, input.kind, describeValues(input)];
    if (!sdl) return row;
    const bindings = sdl.bindings.filter(({ inputID }) => inputID === input.inputID);
    return [...row, bindings.map(describeBinding).join('; ')];
  });
  return `${lines.join('')}\n${formatTable(headings, cells)}`;
}
