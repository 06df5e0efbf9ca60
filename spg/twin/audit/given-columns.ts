// An audit knows the row that followed each scene. Engines run in the order BE, PE, RE, so each AI AIM is given the
// part of that row which its engine would have read, and is asked whether its own part follows.
import type { AiName } from '../../game/columns.js';
import type { Scenes, Series } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import type { NetworkName } from '../model-files/manifest.js';
import { findSeries, windowSourcesOf, withEditedRows } from '../scenes.js';

const INPUTS: AiName[] = ['gse-ai'];
const INPUTS_AND_BEHAVIOUR: AiName[] = ['gse-ai', 'be-ai'];

/** For each network that has a copy for audits, the AI AIMs whose columns of the next row it is given. */
export const GIVEN_OWNERS: Partial<Record<NetworkName, AiName[]>> = {
  'be-ai': INPUTS,
  motion: INPUTS_AND_BEHAVIOUR,
  'pe-ai': INPUTS_AND_BEHAVIOUR,
  're-ai': INPUTS_AND_BEHAVIOUR,
};

/** Whether the scenes ask about one row that is known, as the cheat detector's do. */
export function isAudit({ observed, gaps, players }: Scenes): boolean {
  return observed.length > 0 && gaps.length === players.length;
}

/** Moves a window's column one row into the past, and puts each scene's next value in its newest row. */
function advance(history: Series, next: Series, windowRows: number): Series {
  const categories = [...history.categories];
  const codes = next.categories.map((text) =>
    categories.includes(text) ? categories.indexOf(text) : categories.push(text) - 1,
  );
  const values = new Float64Array(history.values.length);
  values.set(history.values.subarray(0, -1), 1);
  next.values.forEach((value, scene) => {
    const known = codes[value] ?? value;
    // As everywhere in a window, an empty cell holds the last known value.
    values[scene * windowRows] = Number.isNaN(known) ? history.values[scene * windowRows]! : known;
  });
  return { name: history.name, values, categories };
}

/** Does the work of `advance` on rows that are still in their tracks, where the next row follows each window. */
function advanceRows({ columns, width }: RowFormat, owners: AiName[], cells: Float64Array): void {
  for (const { owner, at } of columns) {
    if (!owner || !owners.includes(owner)) continue;
    for (let cell = at; cell + width < cells.length; cell += width) cells[cell] = cells[cell + width]!;
  }
}

/** An audit's scenes, in which the columns of `owners` are one row ahead of the rest. The features stay the same. */
export function withGivenColumns(format: RowFormat, scenes: Scenes, owners: AiName[]): Scenes {
  const sources = windowSourcesOf(scenes);
  if (sources) return withEditedRows(scenes, (cells) => advanceRows(sources.format, owners, cells));
  const { own, observed } = scenes;
  const columns = own.columns.map((history) => {
    const owner = findSeries(format.columns, history.name)?.owner;
    const next = owner && owners.includes(owner) ? findSeries(observed, history.name) : undefined;
    return next ? advance(history, next, own.length) : history;
  });
  return { ...scenes, own: { ...own, columns } };
}
