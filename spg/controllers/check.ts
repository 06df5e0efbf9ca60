import type { CD, ControllerBlock } from '../messages/wire.generated.js';
import type { Controller, ControllerInput } from './controller.generated.js';
import type { ControllerTable } from './table.js';

export interface Checked {
  accepted: CD;
  refusedRows: number;
  /** Why the first refused row was. */
  reason: string | undefined;
}

function sizeOf({ kind, size = 3 }: ControllerInput): number {
  return kind === 'motion' ? size : 1;
}

function isLegal({ kind, min = -1, max = 1 }: ControllerInput, value: number): boolean {
  return kind === 'digital'
    ? value === 0 || value === 1
    : value >= Math.fround(min) && value <= Math.fround(max);
}

/** The table's entry for each of the block's inputs, or why the block as a whole is unsound. */
function declaredInputs(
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

function withoutRows(block: ControllerBlock, refused: Set<number>): ControllerBlock {
  const isKept = (_: number, row: number): boolean => !refused.has(row);
  return {
    controllerID: block.controllerID,
    clientIDs: block.clientIDs.filter(isKept),
    playerIDs: block.playerIDs.filter(isKept),
    ticks: block.ticks.filter(isKept),
    inputs: block.inputs.map(({ inputID, values }) => {
      const size = values.length / block.ticks.length;
      return { inputID, values: values.filter((value, at) => isKept(value, Math.floor(at / size))) };
    }),
  };
}

/** Keeps the rows that a real controller of a player in the match could have sent. One bad row costs no other. */
export function checkControllerData({ blocks }: CD, table: ControllerTable, players: number): Checked {
  const result: Checked = { accepted: { blocks: [] }, refusedRows: 0, reason: undefined };
  for (const block of blocks) {
    const declared = declaredInputs(block, table.get(block.controllerID));
    if (typeof declared === 'string') {
      result.refusedRows += block.ticks.length;
      result.reason ??= declared;
      continue;
    }
    const refused = new Set<number>();
    const refuse = (row: number, reason: string): void => {
      refused.add(row);
      result.reason ??= `player ${block.playerIDs[row]}, tick ${block.ticks[row]}: ${reason}`;
    };
    block.playerIDs.forEach((player, row) => player < players || refuse(row, 'there is no such player'));
    declared.forEach((input, index) => {
      block.inputs[index]!.values.forEach((value, at) => {
        if (!isLegal(input, value))
          refuse(Math.floor(at / sizeOf(input)), `${input.name} cannot be ${value}`);
      });
    });
    result.refusedRows += refused.size;
    result.accepted.blocks.push(refused.size === 0 ? block : withoutRows(block, refused));
  }
  return result;
}
