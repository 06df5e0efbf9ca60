// Validates a block of Controller Data against the table of controllers.
import { clamp } from '../layout.js';
import type { ControllerBlock } from '../messages/wire.generated.js';
import type { Controller, ControllerInput } from './controller.generated.js';

/** A value may exceed its input's range by this share. That covers an 8-bit stick that is read as -128 / 127. */
const OVERSHOOT = 0.004;

/** How many values an input has in one row. */
export function sizeOf({ kind, size = 3 }: ControllerInput): number {
  return kind === 'motion' ? size : 1;
}

function isLegal(
  { kind, min = -1, max = 1 }: Pick<ControllerInput, 'kind' | 'min' | 'max'>,
  value: number,
): boolean {
  return kind === 'digital'
    ? value === 0 || value === 1
    : value >= Math.fround(min) && value <= Math.fround(max);
}

/** The fast path for a whole column, since nearly all values are legal. */
function areLegal({ kind, min = -1, max = 1 }: ControllerInput, values: Float32Array): boolean {
  let offset = 0;
  if (kind === 'digital') {
    while (offset < values.length && (values[offset] === 0 || values[offset] === 1)) offset++;
  } else {
    const low = Math.fround(min);
    const high = Math.fround(max);
    while (offset < values.length && values[offset]! >= low && values[offset]! <= high) offset++;
  }
  return offset === values.length;
}

/** Returns the table's entry for each of the block's inputs, or a string that says why the whole block is malformed. */
export function declaredInputs(
  block: ControllerBlock,
  controller: Controller | undefined,
): ControllerInput[] | string {
  const rows = block.ticks.length;
  if (!controller) return `there is no controller ${block.controllerID}`;
  if (block.playerIDs.length !== rows || block.clientIDs.length !== rows)
    return 'its columns differ in length';
  const declared: ControllerInput[] = [];
  for (const { inputID, values } of block.inputs) {
    const input = controller.inputs.find((candidate) => candidate.inputID === inputID);
    if (!input) return `${controller.name} has no input ${inputID}`;
    if (declared.includes(input)) return `${input.name} is given twice`;
    if (values.length !== rows * sizeOf(input)) return `${input.name} needs ${sizeOf(input)} values a row`;
    declared.push(input);
  }
  return declared;
}

/** Fills `target` with these rows of a column that has `size` values in each row. */
function copyRows<Values extends Uint32Array | Int32Array | Float32Array>(
  source: Values,
  target: Values,
  rows: readonly number[],
  size = 1,
): Values {
  for (let part = 0; part < size; part++)
    for (let to = 0; to < rows.length; to++) target[to * size + part] = source[rows[to]! * size + part]!;
  return target;
}

/** The block with only these rows, which are in ascending order. */
export function withRows(block: ControllerBlock, rows: readonly number[]): ControllerBlock {
  const { length } = rows;
  if (length === block.ticks.length) return block;
  return {
    controllerID: block.controllerID,
    clientIDs: copyRows(block.clientIDs, new Uint32Array(length), rows),
    playerIDs: copyRows(block.playerIDs, new Uint32Array(length), rows),
    ticks: copyRows(block.ticks, new Int32Array(length), rows),
    inputs: block.inputs.map(({ inputID, values }) => {
      const size = values.length / block.ticks.length;
      return { inputID, values: copyRows(values, new Float32Array(length * size), rows, size) };
    }),
  };
}

/** A block whose columns differ in length has no rows to choose from, and stays as it is. */
export function filterRows(block: ControllerBlock, isKept: (row: number) => boolean): ControllerBlock {
  const { ticks, playerIDs, clientIDs, inputs } = block;
  if (playerIDs.length !== ticks.length || clientIDs.length !== ticks.length) return block;
  if (inputs.some(({ values }) => values.length % ticks.length !== 0)) return block;
  const rows: number[] = [];
  for (let row = 0; row < ticks.length; row++) if (isKept(row)) rows.push(row);
  return withRows(block, rows);
}

/** Clamps the analogue values that are only just out of range, and calls `onRow` for each such value. */
export function withoutOvershoot(
  block: ControllerBlock,
  declared: ControllerInput[],
  onRow: (row: number) => void,
): ControllerBlock {
  const inputs = block.inputs.map((column, index) => {
    const input = declared[index]!;
    const { kind, min = -1, max = 1 } = input;
    const overshoots = (value: number): boolean =>
      !isLegal(input, value) && Math.abs(value - clamp(value, min, max)) <= OVERSHOOT * (max - min);
    if (kind === 'digital' || areLegal(input, column.values) || !column.values.some(overshoots))
      return column;
    const values = column.values.map((value, offset) => {
      if (!overshoots(value)) return value;
      onRow(Math.floor(offset / sizeOf(input)));
      return clamp(value, min, max);
    });
    return { ...column, values };
  });
  return { ...block, inputs };
}

/** Describes the first illegal value of each row that has one, by row. */
export function badValues(block: ControllerBlock, declared: ControllerInput[]): Map<number, string> {
  const errors = new Map<number, string>();
  declared.forEach((input, index) => {
    const { values } = block.inputs[index]!;
    if (areLegal(input, values)) return;
    values.forEach((value, offset) => {
      const row = Math.floor(offset / sizeOf(input));
      if (!isLegal(input, value) && !errors.has(row)) errors.set(row, `${input.name} cannot be ${value}`);
    });
  });
  return errors;
}

/** The rows in which more than one of these buttons is pressed. */
function clashingRows(buttons: ControllerBlock['inputs'], rowCount: number): Set<number> {
  const rows = new Set<number>();
  for (let row = 0; row < rowCount; row++) {
    let pressed = 0;
    for (let button = 0; button < buttons.length; button++) if (buttons[button]!.values[row] === 1) pressed++;
    if (pressed > 1) rows.add(row);
  }
  return rows;
}

/**
 * Releases buttons that are pressed together although they exclude each other, and calls `onRow` once for each such
 * row.
 */
export function withoutExcluded(
  block: ControllerBlock,
  { exclusive = [] }: Controller,
  onRow: (row: number) => void,
): ControllerBlock {
  const rows = new Set<number>();
  let { inputs } = block;
  for (const ids of exclusive) {
    const group = block.inputs.filter(({ inputID }) => ids.includes(inputID));
    if (group.length < 2) continue;
    const clashing = clashingRows(group, block.ticks.length);
    if (clashing.size === 0) continue;
    clashing.forEach((row) => rows.add(row));
    inputs = inputs.map(({ inputID, values }) => ({
      inputID,
      values: ids.includes(inputID) ? values.map((value, row) => (clashing.has(row) ? 0 : value)) : values,
    }));
  }
  rows.forEach((row) => onRow(row));
  return rows.size === 0 ? block : { ...block, inputs };
}
