import type { ColumnSpec } from '../spg/game/columns.js';
import type { RecordedMatch } from '../spg/recordings/recording.js';
import type { PlayerRow } from '../spg/sidecar/protocol.generated.js';

/** A recorded row, as a game server would send it. */
export function playerRow(
  { categories }: RecordedMatch,
  { player, columns: values }: RecordedMatch['players'][number],
  row: number,
  columns: ColumnSpec[],
): PlayerRow {
  const parts: Required<Pick<PlayerRow, 'inputs' | 'state'>> = { inputs: {}, state: {} };
  for (const { name, at, kind, input } of columns) {
    const value = values[at]![row]!;
    if (Number.isNaN(value)) continue;
    parts[input ? 'inputs' : 'state'][name] =
      kind === 'category' ? categories[at]![value]! : Number(value.toPrecision(7));
  }
  return { player, ...parts };
}
