// Chooses the columns that hold a player's position.
import { wrappingPeriod } from './guess-angles.js';
import { type ColumnGuess, movesSmoothly, roughness } from './guess-rule.js';
import type { SurveyedColumn } from './survey.js';
import { looksLike, stemOf } from './vocabulary.js';

const MAX_AXES = 3;
const CHECK = "Is it the player's own position?";

function asPositions(columns: SurveyedColumn[], reason: string, check?: string): ColumnGuess[] {
  return columns
    .slice(0, MAX_AXES)
    .map(({ name }) => ({ column: name, state: { kind: 'position' }, reason, check }));
}

/** Goes by the columns' names if it can, and otherwise by how smoothly they change, with a question for the user. */
export function guessPositions(columns: SurveyedColumn[]): ColumnGuess[] {
  const numeric = columns.filter(({ isText }) => !isText);
  const stems = [...new Set(numeric.flatMap(({ name }) => stemOf(name) ?? []))];
  const vectors = stems.map((stem) => ({ stem, axes: numeric.filter(({ name }) => stemOf(name) === stem) }));
  const [named] = vectors
    .filter(({ stem }) => looksLike(stem, 'position'))
    .sort((a, b) => b.axes.length - a.axes.length);
  if (named) return asPositions(named.axes, 'named like a coordinate');

  const candidates = numeric.filter(
    (column) =>
      movesSmoothly(column) && !looksLike(column.name, 'control', 'steering', 'angle', 'physics', 'rules'),
  );
  const vector = vectors.find(
    ({ axes }) => axes.length > 1 && axes.some((axis) => candidates.includes(axis)),
  );
  if (vector) return asPositions(vector.axes, 'has an axis in its name, and moves smoothly', CHECK);
  const compass = candidates.filter(({ name }) => looksLike(name, 'compass'));
  if (compass.length > 0) return asPositions(compass, 'named like a coordinate', CHECK);
  const smoothest = candidates
    .filter((column) => !wrappingPeriod(column.stats))
    .sort((a, b) => roughness(a.stats) - roughness(b.stats))
    .slice(0, 2);
  return asPositions(smoothest, 'no column is named like a coordinate, and this one moves smoothly', CHECK);
}
