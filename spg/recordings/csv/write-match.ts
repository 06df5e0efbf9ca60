import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { columnSpecs } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { RecordedMatch } from '../recording.js';
import { csvLine } from './write-csv.js';

function* csvLinesOf(layout: Layout, { name, players, categories }: RecordedMatch): Generator<string> {
  /** The last two columns exist only if the layout declares them. */
  const declared = <T>(label: T, corrected: T): T[] => [
    ...(layout.label ? [label] : []),
    ...(layout.corrected ? [corrected] : []),
  ];
  const names = columnSpecs(layout).map((spec) => spec.name);
  yield `${csvLine(['match', 'player', 'tick', ...names, ...declared(layout.label, layout.corrected)])}\n`;
  for (const { player, ticks, columns, label, corrected } of players) {
    const lines = Array.from(ticks, (tick, row) => {
      const cells = columns.map((values, at) => {
        const value = values[row]!;
        return Number.isNaN(value) ? undefined : (categories[at]![value] ?? value);
      });
      const marks = declared<string | number | undefined>(label, corrected?.[row] || undefined);
      return `${csvLine([name, player, tick, ...cells, ...marks])}\n`;
    });
    yield lines.join('');
  }
}

/** Writes a match into a recording's folder, as the file for the match at `index`. */
export async function writeMatchCsv(
  folder: string,
  index: number,
  layout: Layout,
  match: RecordedMatch,
): Promise<void> {
  await writeFile(join(folder, `match-${index + 1}.csv`), csvLinesOf(layout, match));
}
