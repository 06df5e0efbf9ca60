// What the simulated cheats on recorded play have in common.
import { InputError } from '../../../aif/sdk/index.js';
import { quantile } from '../../../netcode/quantile.js';
import type { Random } from '../../../netcode/random.js';
import { type ColumnSpec, columnSpecs } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { PlayerRows, RecordedMatch } from '../../recordings/recording.js';

export interface CheatSettings {
  name: string;
  layout: Layout;
  strength: number;
  random: Random;
  /** The column that the user named, if any. */
  column: string | undefined;
  /** Some of the game's play, from which a cheat finds out what the columns mean. */
  sample: RecordedMatch[];
}

/** Changes one player's rows. */
export type ApplyCheat = (rows: PlayerRows, match: RecordedMatch) => PlayerRows;

/** A step that is this many times the player's median step is a respawn. */
export const RESPAWN_FACTOR = 20;

export function columnsOfKind(layout: Layout, kind: ColumnSpec['kind']): number[] {
  return columnSpecs(layout).flatMap((spec) => (spec.kind === kind ? spec.at : []));
}

/** The column that the user named, if they did. Throws unless it is of this kind. */
export function namedColumn(
  { name, layout, column }: CheatSettings,
  kind: ColumnSpec['kind'],
): number | undefined {
  if (column === undefined) return undefined;
  const fitting = columnSpecs(layout).filter((spec) => spec.kind === kind);
  const named = fitting.find((spec) => spec.name === column);
  if (named) return named.at;
  const names = fitting.map((spec) => `"${spec.name}"`).join(', ');
  throw new InputError(`${name} cannot change "${column}". Give one of the ${kind} columns: ${names}.`);
}

export function speedsOf({ ticks, columns }: PlayerRows, axes: number[]): Float64Array {
  return ticks.map(
    (tick, row) =>
      Math.hypot(...axes.map((at) => columns[at]![row]! - columns[at]![row - 1]!)) / (tick - ticks[row - 1]!),
  );
}

export function medianSpeed(speeds: Float64Array): number {
  const moving = speeds.filter((speed) => speed > 0);
  return quantile(moving, 0.5) ?? 0;
}

/** Replaces the columns at `indexes`. `change` also gets the column's place in that list. */
export function mapColumns(
  rows: PlayerRows,
  indexes: number[],
  change: (values: Float64Array, nth: number) => Float64Array,
): PlayerRows {
  const columns = rows.columns.map((values, at) =>
    indexes.includes(at) ? change(values, indexes.indexOf(at)) : values,
  );
  return { ...rows, columns };
}
