import { columnSpecs } from '../../spg/game/columns.js';
import type { Layout, RowValues } from '../../spg/predictor/index.js';
import type { PlayerRows, RecordedMatch } from '../../spg/recordings/recording.js';

/** A recorded player's rows, as a game that has parsed them from its packets would pass them. */
export function rowsOf(layout: Layout, { categories }: RecordedMatch, player: PlayerRows): RowValues[] {
  const specs = columnSpecs(layout);
  return Array.from(player.ticks, (_, row) => {
    const values = { inputs: {} as Record<string, unknown>, state: {} as Record<string, unknown> };
    for (const { name, at, kind, input } of specs) {
      const value = player.columns[at]![row]!;
      values[input ? 'inputs' : 'state'][name] = kind === 'category' ? categories[at]![value] : value;
    }
    return JSON.parse(JSON.stringify(values)) as RowValues;
  });
}
