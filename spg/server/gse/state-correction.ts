// State correction puts the twin's predicted state, from GSp, in place of what the engines computed for a player.
import type { Layout } from '../../game/layout.generated.js';
import { columnsOfEngine, isAlive, positionColumns } from '../../game/layout.js';
import { applyChanges, column, Origin, rowOf } from '../../game/messages/frame.js';
import type { Column, Frame } from '../../game/messages/wire.generated.js';
import type { PredictedState } from './twin-source.js';

/** How far the engines' move may differ from the twin's, as a share of the length of the twin's. */
const MAX_DISAGREEMENT = 0.25;

/**
 * The columns that `correction=state` takes from GSp. The rules' columns are not among them: health and score
 * stay with the real RE, so that dropping packets neither heals a player nor shields one.
 */
function correctedColumns(layout: Layout): string[] {
  return [...columnsOfEngine(layout, 'physics'), ...columnsOfEngine(layout, 'behaviour')];
}

/**
 * Columns with the twin's state for the given players, and NaN for the other actors. A position is the move within one
 * tick, so that a rollback which shifts the start of a gap shifts the rest of it too.
 */
export function toStateCorrection(
  layout: Layout,
  ids: Uint32Array,
  states: Map<number, PredictedState>,
): Column[] {
  return correctedColumns(layout).map((name) => {
    const values = new Float32Array(ids.length).fill(NaN);
    for (const [player, stateOf] of states) values[rowOf(ids, player)] = stateOf(name);
    return { name, values };
  });
}

/**
 * Whether the engines, running on the twin's input, move an actor about as the twin predicts. The twin knows the walls
 * only roughly, and a cheat stays corrected for long enough to walk through one.
 */
function enginesAgree(
  positions: string[],
  frame: Frame,
  previous: Frame,
  correction: Column[],
  row: number,
): boolean {
  let squaredMove = 0;
  let squaredDisagreement = 0;
  for (const name of positions) {
    const twinMove = column({ columns: correction }, name)[row]!;
    const engineMove = column(frame.actors, name)[row]! - column(previous.actors, name)[row]!;
    squaredMove += twinMove ** 2;
    squaredDisagreement += (engineMove - twinMove) ** 2;
  }
  return squaredDisagreement <= squaredMove * MAX_DISAGREEMENT ** 2;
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
      (origin === Origin.corrected && enginesAgree(positions, frame, previous, correction, row));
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
