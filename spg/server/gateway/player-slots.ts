import { randomBytes } from 'node:crypto';
import { isSameSecret } from '../../../aif/sdk/servers.js';
import type { Goodbye } from '../packets/server-packets.js';

/** One of the players that a person may take. */
export interface PlayerSlot {
  /** It brings its holder back, until somebody else takes the place. */
  token?: string;
  name: string;
  /** Whether a person plays it, or has just lost their link. Otherwise a simulated client does. */
  isHeld: boolean;
  isBarred: boolean;
}

export interface SlotTable {
  /** It admits anybody, to any place that is free. */
  invitation: string;
  /** By player. */
  places: PlayerSlot[];
}

const MAX_NAME_CHARACTERS = 32;
export const REMOVED: Goodbye = { cause: 'final', reason: 'You were removed from this match.' };

function newToken(): string {
  return randomBytes(16).toString('base64url');
}

export function createSlotTable(people: number, invitation = newToken(), firstSlot = 0): SlotTable {
  const places = Array.from({ length: firstSlot + people }, (_, player) => ({
    name: '',
    isHeld: false,
    isBarred: player < firstSlot,
  }));
  return { invitation, places };
}

/** On one line, and with nothing that steers a terminal or the direction of other text. */
function cleanName(name: string, player: number): string {
  const text = name.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, ' ').trim();
  return [...text].slice(0, MAX_NAME_CHARACTERS).join('') || `Player ${player + 1}`;
}

/** The player whom a token makes its bearer, or why it makes them none. */
export function claimSlot({ invitation, places }: SlotTable, token: string, name: string): number | Goodbye {
  let player = places.findIndex((place) => place.token !== undefined && isSameSecret(token, place.token));
  if (places[player]?.isBarred) return REMOVED;
  if (player < 0) {
    if (!isSameSecret(token, invitation))
      return { cause: 'token', reason: 'The token is wrong, or its player has gone to somebody else.' };
    const free = places.filter(({ isHeld, isBarred }) => !isHeld && !isBarred);
    // A place that somebody may come back to goes last.
    player = places.indexOf((free.find((place) => place.token === undefined) ?? free[0])!);
    if (player < 0) return { cause: 'full', reason: 'The match is full.' };
    places[player]!.token = newToken();
  }
  Object.assign(places[player]!, { name: cleanName(name, player), isHeld: true });
  return player;
}
