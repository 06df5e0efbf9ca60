// A patch is not a cheat. Cheats are a minority, so when most players depart from the model in the same way, it is the
// model that is wrong.
import { sum } from '../../statistics.js';
import { counted, listed } from '../../wording.js';
import type { Side, Signal } from '../signals/signal.js';
import { keyOf, type Lobby, type Tally } from './lobby.js';

/** A signal on which the players depart from the model together, and which therefore raises no flag. */
export interface StaleSignal {
  /** The signal's name. */
  signal: string;
  /** Whether the players are above the model's honest players (`high`), or below them (`low`). */
  side: Side;
  /** How many players depart to that side. */
  players: number;
  /** How many matches those players are in. */
  matches: number;
}

/** A signal becomes stale when over the first share of players depart, and stays so while over the second do. */
const MAJORITY = { becomes: 0.7, stays: 0.5 };
/** Once the model is stale, so is every signal on which over this share lean. Of honest players, a sixth may. */
const LEANING_SHARE = 1 / 3;
/** With this many departing players in this many matches, the model is certainly stale. */
const CERTAIN = { players: 4, matches: 2 };
const MAX_NAMED_SIGNALS = 4;

/** The tallies of some matches, joined. Each match weighs the same, so that one large lobby of cheats is no majority. */
interface Poll extends StaleSignal, Pick<Signal, 'asks' | 'isPredicted'> {
  departingShare: number;
  leaningShare: number;
}

function pollOf(tallies: Tally[]): Poll {
  const { signal, side } = tallies[0]!;
  const shareOf = (part: 'departing' | 'leaning'): number =>
    sum(tallies.map((tally) => tally[part] / Math.max(1, tally.weight))) /
    sum(tallies.map(({ weight }) => Math.min(1, weight)));
  return {
    signal: signal.name,
    side,
    players: sum(tallies.map(({ players }) => players)),
    matches: tallies.filter(({ players }) => players > 0).length,
    asks: signal.asks,
    isPredicted: signal.isPredicted,
    departingShare: shareOf('departing'),
    leaningShare: shareOf('leaning'),
  };
}

function spansMatches({ players, matches }: StaleSignal): boolean {
  return players >= CERTAIN.players && matches >= CERTAIN.matches;
}

/**
 * Whether enough players depart together. Two in one match are enough to doubt the model's picture of the game, which a
 * patch changes for everyone at once. Doubting its picture of people takes several matches.
 */
function hasQuorum(poll: Poll): boolean {
  return spansMatches(poll) || (poll.asks === 'game' && poll.players > poll.matches);
}

/** Finds the stale signals among some matches. `previous` is the last result, if they are still being played. */
export function findStaleSignals(
  lobbies: Pick<Lobby, 'tallies'>[],
  previous: readonly StaleSignal[] = [],
): StaleSignal[] {
  const keys = [...(lobbies[0]?.tallies.keys() ?? [])];
  const polls = keys.map((key) => pollOf(lobbies.map(({ tallies }) => tallies.get(key)!)));
  const isMajority = (poll: Poll): boolean => {
    const wasStale = previous.some(({ signal, side }) => signal === poll.signal && side === poll.side);
    return hasQuorum(poll) && poll.departingShare > (wasStale ? MAJORITY.stays : MAJORITY.becomes);
  };
  const majorities = polls.filter(isMajority);
  if (majorities.length === 0) return [];
  // A patch moves other signals too, by less, and would still carry a few players over their limits.
  const hasGameChanged = majorities.some(({ asks }) => asks === 'game');
  const isAffected = ({ asks, isPredicted, leaningShare }: Poll): boolean =>
    asks === 'game'
      ? leaningShare > LEANING_SHARE || (hasGameChanged && isPredicted === true)
      : leaningShare > LEANING_SHARE && majorities.some(spansMatches);
  return [
    ...majorities.sort((a, b) => b.players - a.players),
    ...polls.filter((poll) => !majorities.includes(poll) && isAffected(poll)),
  ].map(({ signal, side, players, matches }) => ({ signal, side, players, matches }));
}

/** Whether most of one match's players depart together from the model's picture of the game, on this signal. */
export function isLobbyWide(lobby: Lobby, signal: Signal, side: Side): boolean {
  const tally = lobby.tallies.get(keyOf({ signal, side }));
  return (
    signal.asks === 'game' &&
    tally !== undefined &&
    tally.players > 1 &&
    tally.departing > MAJORITY.becomes * tally.weight
  );
}

/** Whether the model is certainly stale. If not, the few players who depart from it may also all cheat. */
export function isCertainlyStale(stale: readonly StaleSignal[]): boolean {
  return stale.length > 0 && spansMatches(stale[0]!);
}

/** Words a result of `findStaleSignals` that is not empty. */
export function describeStale(stale: readonly StaleSignal[]): string {
  const { players, matches } = stale[0]!;
  const departure = `${counted(players, 'player')} in ${counted(matches, 'match', 'matches')} depart from it in the same way`;
  const names = [...new Set(stale.map(({ signal }) => `"${signal}"`))];
  const rest = names.splice(MAX_NAMED_SIGNALS).length;
  const signals = `No flag is raised by ${listed(rest > 0 ? [...names, counted(rest, 'more signal')] : names)}.`;
  return isCertainlyStale(stale)
    ? `The model is stale: ${departure}, as after a patch. ${signals} Catch it up on new play with "aif train --from".`
    : `The model may be stale: ${departure}, so either the game has changed or they all cheat. ${signals} Other matches will tell which.`;
}
