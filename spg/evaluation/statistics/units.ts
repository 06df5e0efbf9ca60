// A unit is what the bootstrap resamples: a player across all their matches, or one seat in one match.
import type { MatchEntry } from '../../recordings/recording.js';
import type { Unit } from '../result.js';

/** Ids are taken to name seats if there are several matches, and one of them has every id. */
export function guessUnit(matches: Pick<MatchEntry, 'players'>[]): Unit {
  const ids = new Set(matches.flatMap(({ players }) => players));
  return matches.length > 1 && matches.some(({ players }) => players.length === ids.size) ? 'seat' : 'player';
}

/** Numbers the units in the order in which they first appear. */
export class UnitIndex {
  private readonly numbers = new Map<string, number>();

  constructor(readonly unit: Unit) {}

  numberOf(match: string, player: string): number {
    const key = this.unit === 'seat' ? JSON.stringify([match, player]) : player;
    if (!this.numbers.has(key)) this.numbers.set(key, this.numbers.size);
    return this.numbers.get(key)!;
  }
}
