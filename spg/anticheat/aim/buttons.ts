import type { ColumnSpec } from '../../game/columns.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { Block } from '../evidence-filter.js';

/** A column with which a player may shoot. It is held while its value is nearer to `held` than to `released`. */
export interface Button {
  column: number;
  released: number;
  held: number;
}

export function isHeld({ released, held }: Button, value: number): boolean {
  return Math.abs(value - held) < Math.abs(value - released);
}

function takesZeroAndOne({ width }: RowFormat, blocks: Block[], column: number): boolean {
  const values = new Set<number>();
  for (const { track, from, to } of blocks) {
    for (let row = from; row < to; row++) values.add(track.cells[row * width + column]!);
    values.delete(NaN);
    if (values.size > 2) return false;
  }
  return values.has(0) && values.has(1);
}

function asButton(
  format: RowFormat,
  blocks: Block[],
  { name, kind, at, input }: ColumnSpec,
): Button | undefined {
  // An analogue input that rests at one end of its range is a trigger.
  if (input)
    return input.neutral === input.min ? { column: at, released: input.min, held: input.max } : undefined;
  const mayBeFlag = (kind === 'number' || kind === 'category') && name !== format.layout.alive;
  if (!mayBeFlag || !takesZeroAndOne(format, blocks, at)) return undefined;
  // A category's code 0 is its commonest value, which is taken as released unless it reads 1.
  const released = Number(kind === 'category' && format.profile.vocabularies[at]![0] === '1');
  return { column: at, released, held: 1 - released };
}

/** Nothing says which column is the shot, so these are all that may be: buttons, triggers and states of two values. */
export function findButtons(format: RowFormat, blocks: Block[]): Button[] {
  return format.columns.flatMap((spec) => asButton(format, blocks, spec) ?? []);
}
