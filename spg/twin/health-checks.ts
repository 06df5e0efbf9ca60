// Now and then a game server asks the twin for the next tick of a few players who are not missing. The answer shows
// whether all four AI AIMs are up, and how far off they are, even while no input is lost.
import type { GSp } from '../game/messages/wire.generated.js';

export const CHECK_ID = 'check/';
export const CHECK_TICKS = 30;
export const FIRST_CHECK_TICK = 10;

export function isCheckTick(tick: number): boolean {
  return tick % CHECK_TICKS === FIRST_CHECK_TICK;
}

/** The tick that is predicted, if this is the whole twin's answer to a check. */
export function checkedTick({ id, ticks, unanswered }: GSp): number | undefined {
  return id.startsWith(CHECK_ID) && unanswered.length === 0 && ticks.length > 0 ? ticks[0]! + 1 : undefined;
}
