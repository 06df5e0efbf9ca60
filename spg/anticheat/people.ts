// One person's matches are not independent of one another, so folds, bags and bootstraps keep them together.

/** With fewer distinct ids than this, the ids more likely name seats than people. */
const MIN_PEOPLE = 8;

/**
 * Takes the id of each player of each match, and numbers the people behind them from 0, in order of appearance. If the
 * ids look like seats, every entry is a person of its own.
 */
export function numberPeople(ids: string[]): number[] {
  const numbers = new Map([...new Set(ids)].map((id, at) => [id, at]));
  return numbers.size >= MIN_PEOPLE ? ids.map((id) => numbers.get(id)!) : [...ids.keys()];
}
