import { formatUnseen } from '../../twin/history/unseen.js';
import { counted } from '../../wording.js';
import { ENOUGH_UNITS } from '../statistics/significance.js';
import type { EvaluationFigures } from './conclusion.js';
import { listTicks } from './wording.js';

/** Says what the figures leave out, and what to bear in mind when reading them. */
export function notesOn({ axes, aheads, gaps, bootstrap, trainedOn, unseen }: EvaluationFigures): string[] {
  const unmeasured = aheads.filter((ahead) => !gaps.some((gap) => gap.ahead === ahead));
  const notes: string[] = [];
  if (trainedOn?.leftOut)
    notes.push(
      `The model was trained on ${counted(trainedOn.rows, 'row')} of this recording, which no figure counts.`,
    );
  if (unseen.length > 0)
    notes.push(
      `The model was not trained on ${formatUnseen(unseen)}. Those rows count, and the twin may do worse on them.`,
    );
  if (axes.length === 0) notes.push('The game has no position column, so there is no position error.');
  else if (unmeasured.length > 0)
    notes.push(`No row has a true position ${listTicks(unmeasured)} later, so those gaps are left out.`);
  if (bootstrap.units === 1) notes.push(`One ${bootstrap.unit} is too few for confidence intervals.`);
  else if (bootstrap.units > 1 && bootstrap.tooFew) {
    const units = counted(bootstrap.units, bootstrap.unit);
    notes.push(
      `${units} are too few for sound confidence intervals: with under ${ENOUGH_UNITS}, they come out too narrow.`,
    );
  }
  return notes;
}
