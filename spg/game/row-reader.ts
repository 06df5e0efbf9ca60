import { suggest } from '../../aif/sdk/portable.js';
import { type ColumnSpec, columnSpecs } from './columns.js';
import { describeValue } from './describe-value.js';
import type { Layout } from './layout.generated.js';
import { legalInput } from './layout.js';

type Value = number | string | boolean | null;

/** A player's inputs at a tick, and their state after it. A column that is absent, null or NaN is empty. */
export interface RowValues {
  inputs?: Record<string, Value | undefined>;
  state?: Record<string, Value | undefined>;
}

/** Only a category may be text or a boolean. */
export type RowCell = Exclude<Value, null> | undefined;

const PARTS = ['inputs', 'state'] as const;
type Part = (typeof PARTS)[number];

export function checkTick(tick: number): void {
  if (!Number.isSafeInteger(tick))
    throw new RangeError(`tick: is ${describeValue(tick)}. Give a whole number.`);
}

/** Puts a program's rows in the order of a layout's columns, and takes what the sidecar takes. */
export class RowReader {
  readonly columns: ColumnSpec[];
  private readonly byName: Record<Part, Map<string, Pick<ColumnSpec, 'at' | 'kind' | 'input'>>> = {
    inputs: new Map(),
    state: new Map(),
  };

  constructor(layout: Layout) {
    this.columns = columnSpecs(layout);
    for (const { name, at, kind, input } of this.columns)
      this.byName[input ? 'inputs' : 'state'].set(name, { at, kind, input });
  }

  /** Throws a `TypeError` for a column that the layout lacks, and for a value of the wrong type. */
  cellsOf(row: RowValues): RowCell[] {
    if ((row?.inputs ?? row?.state) === undefined)
      throw new TypeError('the row has no "inputs" and no "state". Write it like { state: { x: 1, y: 2 } }.');
    const cells = new Array<RowCell>(this.columns.length).fill(undefined);
    for (const part of PARTS) {
      const values = row[part];
      for (const name in values) {
        const { at, kind, input } = this.byName[part].get(name) ?? this.refuseColumn(part, name);
        const value = values[name];
        if (value === null || value === undefined) continue;
        const isText = typeof value === 'string' && kind === 'category';
        if (!isText && typeof value !== 'number' && typeof value !== 'boolean')
          throw new TypeError(
            `${part}.${name}: is ${describeValue(value)}. Give a number, or null if there is none.`,
          );
        if (typeof value === 'number' && !Number.isFinite(value)) continue;
        if (kind === 'category') cells[at] = value;
        else cells[at] = input?.isDigital ? legalInput(input, Number(value)) : Number(value);
      }
    }
    return cells;
  }

  private refuseColumn(part: Part, name: string): never {
    const other = part === 'inputs' ? 'state' : 'inputs';
    if (this.byName[other].has(name))
      throw new TypeError(`${part}: ${describeValue(name)} belongs in "${other}". Move it there.`);
    const hint = suggest(name, this.byName[part].keys());
    throw new TypeError(`${part}: the layout has no column ${describeValue(name)} here. ${hint}`);
  }
}
