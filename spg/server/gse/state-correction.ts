import type { Layout } from '../../game/layout.generated.js';
import { columnsOfEngine, isAlive, positionColumns } from '../../game/layout.js';
import { applyChanges, column, Origin, rowOf } from '../../game/messages/frame.js';
import type { Column, Frame } from '../../game/messages/wire.generated.js';

/** Of GSp's move. */
const MAX_DISAGREEMENT = 0.25;

/**
 * The columns that `correction=state` takes from GSp. The rules' columns are not among them: health and score
 * stay with the real RE, so that dropping packets neither heals a player nor shields one.
 */
export function correctedColumns(layout: Layout): string[] {
  return [...columnsOfEngine(layout, 'physics'), ...columnsOfEngine(layout, 'behaviour')];
}

/**
 * The twin's state for some of the actors, and NaN for the rest. Positions are moves in one tick, so a rollback that
 * shifts the start of a gap shifts the rest of it too.
 */
export function toStateCorrection(
  layout: Layout,
  ids: Uint32Array,
  states: Map<number, (column: string) => number>,
): Column[] {
  return correctedColumns(layout).map((name) => {
    const values = new Float32Array(ids.length).fill(NaN);
    for (const [player, stateOf] of states) values[rowOf(ids, player)] = stateOf(name);
    return { name, values };
  });
}

/**
 * Whether the engines, on the twin's input, move an actor about as GSp does. The twin knows walls only roughly, and a cheat is
 * corrected for long enough to walk through one.
 */
function isPossible(
  positions: string[],
  frame: Frame,
  previous: Frame,
  correction: Column[],
  row: number,
): boolean {
  let [moved, apart] = [0, 0];
  for (const name of positions) {
    const move = column({ columns: correction }, name)[row]!;
    moved += move ** 2;
    apart += (column(frame.actors, name)[row]! - column(previous.actors, name)[row]! - move) ** 2;
  }
  return apart <= moved * MAX_DISAGREEMENT ** 2;
}

/** Puts the twin's state in place of the engines' for each living actor that is marked for it. */
export function applyStateCorrection(
  layout: Layout,
  frame: Frame,
  previous: Frame,
  correction: Column[],
): Frame {
  const positions = positionColumns(layout);
  const rows = [...frame.actors.origins.keys()].filter((row) => {
    const origin = frame.actors.origins[row];
    const isMarked =
      origin === Origin.twinState ||
      (origin === Origin.corrected && isPossible(positions, frame, previous, correction, row));
    return isMarked && isAlive(layout, previous.actors, row);
  });
  if (rows.length === 0) return frame;
  const columns = correction.map(({ name, values: predicted }) => {
    const values = column(frame.actors, name).slice();
    const from = positions.includes(name) ? column(previous.actors, name) : undefined;
    for (const row of rows)
      if (!Number.isNaN(predicted[row])) values[row] = (from?.[row] ?? 0) + predicted[row]!;
    return { name, values };
  });
  return applyChanges(frame, { columns, objects: [], operations: [] });
}
