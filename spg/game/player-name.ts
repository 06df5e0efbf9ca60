import { describeValue } from './describe-value.js';

/** The id as text, so that 7 and "7" are one player. */
export function playerName(player: string | number): string {
  if ((typeof player === 'string' && player !== '') || Number.isSafeInteger(player)) return String(player);
  const remedy =
    typeof player === 'bigint' || Number.isInteger(player)
      ? 'Give a 64-bit id as text, as in String(id) of a bigint.'
      : 'Give some text or a whole number.';
  throw new TypeError(`player: is ${describeValue(player)}. ${remedy}`);
}
