import { randomBytes } from 'node:crypto';
import { isSameSecret } from '../../../aif/sdk/servers.js';
import type { Goodbye } from '../packets/server-packets.js';

/** One of the players that a person may take over. Its keys are part of the gateway's stored snapshot. */
export interface PlayerSlot {
  /** The token with which its person reconnects. It is valid until somebody else takes the slot. */
  token?: string;
  name: string;
  /** Whether a person plays it, or has only just lost their connection. Otherwise a simulated client plays it. */
  isHeld: boolean;
  /** Whether the slot is closed to people, because its player was kicked or is reserved. */
  isBarred: boolean;
}

/** Its keys are part of the gateway's stored snapshot. */
export interface SlotTable {
  /** The match's own token, which admits anybody to any free slot. */
  invitation: string;
  /** The slots, indexed by player. */
  places: PlayerSlot[];
}

const MAX_NAME_CHARACTERS = 32;
export const KICKED: Goodbye = { cause: 'final', reason: 'You were removed from this match.' };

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

/** Makes a name one short line, with no characters that control a terminal or the direction of text. */
function sanitiseName(name: string, player: number): string {
  const text = name.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, ' ').trim();
  return [...text].slice(0, MAX_NAME_CHARACTERS).join('') || `Player ${player + 1}`;
}

/** Gives the token's bearer a slot. Returns its player, or the reason for refusing. */
export function claimSlot(
  { invitation, places: slots }: SlotTable,
  token: string,
  name: string,
): number | Goodbye {
  let slot = slots.find((each) => each.token !== undefined && isSameSecret(token, each.token));
  if (slot?.isBarred) return KICKED;
  if (!slot) {
    if (!isSameSecret(token, invitation))
      return { cause: 'token', reason: 'The token is wrong, or its player has gone to somebody else.' };
    const free = slots.filter(({ isHeld, isBarred }) => !isHeld && !isBarred);
    // A slot that somebody may still come back to is given away last.
    slot = free.find((each) => each.token === undefined) ?? free[0];
    if (!slot) return { cause: 'full', reason: 'The match is full.' };
    slot.token = newToken();
  }
  const player = slots.indexOf(slot);
  slot.name = sanitiseName(name, player);
  slot.isHeld = true;
  return player;
}
