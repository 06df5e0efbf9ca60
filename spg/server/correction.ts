import type { Layout } from '../game/layout.generated.js';
import { columnsOfEngine, isAlive, positionColumns } from '../game/layout.js';
import { applyChanges, column, Origin } from '../messages/frame.js';
import type { Column, Frame, Rows } from '../messages/wire.generated.js';

/** Of GSp's move. */
const MAX_DISAGREEMENT = 0.25;

/**
 * The columns that `correction=state` takes from GSp. The rules' columns are not among them: health and score
 * stay with the real RE, so that dropping packets neither heals a player nor shields one.
 */
export function correctedColumns(layout: Layout): string[] {
  return [...columnsOfEngine(layout, 'physics'), ...columnsOfEngine(layout, 'behaviour')];
}

function areFinite(values: Float32Array): boolean {
  for (let row = 0; row < values.length; row++) if (!Number.isFinite(values[row])) return false;
  return true;
}

function fits(predicted: Rows, real: Rows): boolean {
  return (
    predicted.ids.length === real.ids.length &&
    predicted.ids.every((id, row) => id === real.ids[row]) &&
    predicted.columns.length === real.columns.length &&
    predicted.columns.every(
      ({ name, values }, at) =>
        name === real.columns[at]!.name && values.length === real.ids.length && areFinite(values),
    )
  );
}

/** Whether GSp has the rows and columns of the real frame, and only finite values. The twin may be anyone's. */
export function isSoundPrediction(prediction: Frame, real: Frame): boolean {
  return fits(prediction.inputs, real.inputs) && fits(prediction.actors, real.actors);
}

/**
 * What GSp says of each actor, with positions as moves from the frame that it was predicted from.
 * Then a rollback that shifts the start of a gap shifts the rest of it too.
 */
export function toStateCorrection(layout: Layout, prediction: Frame, basis: Frame): Column[] {
  const positions = positionColumns(layout);
  return correctedColumns(layout).map((name) => {
    const [values, from] = [column(prediction.actors, name), column(basis.actors, name)];
    return {
      name,
      values: positions.includes(name) ? values.map((value, row) => value - from[row]!) : values,
    };
  });
}

/**
 * Whether the engines, on the twin's input, move an actor about as GSp does. The twin sees no walls, and a cheat is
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
    for (const row of rows) values[row] = (from?.[row] ?? 0) + predicted[row]!;
    return { name, values };
  });
  return applyChanges(frame, { columns, objects: [], operations: [] });
}
