import { describeValue } from '../../game/row-reader.js';
import type { PlayerId } from '../protocol.generated.js';

export { checkTick, RowReader, type RowValues } from '../../game/row-reader.js';

/** The id as text, so that 7 and "7" are one player. */
export function playerName(player: PlayerId): string {
  if ((typeof player === 'string' && player !== '') || Number.isSafeInteger(player)) return String(player);
  throw new TypeError(`player: is ${describeValue(player)}. Give some text or a whole number.`);
}
