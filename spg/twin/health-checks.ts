// At regular ticks, a game server asks the twin to predict one tick for a few players whose input is not missing. The
// answer shows whether all four AI AIMs are up, and how large their error is, even while no input is lost.
import type { GSp } from '../game/messages/wire.generated.js';

export const CHECK_ID = 'check/';
export const CHECK_TICKS = 30;
export const FIRST_CHECK_TICK = 10;

export function isCheckTick(tick: number): boolean {
  return tick % CHECK_TICKS === FIRST_CHECK_TICK;
}

/** The tick that a health check predicts. Undefined unless this answers a check and every AI AIM took part. */
export function checkedTick({ id, ticks, unanswered }: GSp): number | undefined {
  return id.startsWith(CHECK_ID) && unanswered.length === 0 && ticks.length > 0 ? ticks[0]! + 1 : undefined;
}
