/** No number in a reply is rounded by more than this, however large it is. */
const MAX_ROUNDING = 1e-7;
/** A 32-bit float has about the first number of significant digits, and the second always identify it. */
const DIGITS = { usual: 7, most: 9 };
/** The decimals of a number of 1 or more that is no 32-bit float, such as a place plus a move. */
const DECIMALS = 8;
/** The powers of ten that a double holds exactly. */
const POWERS = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** It is several times as fast as `toPrecision`, which is left the values that are too large or too small. */
function roundToDigits(value: number, exponent: number, digits: number): number {
  const scale = POWERS[digits - 1 - exponent];
  return scale ? Math.round(value * scale) / scale : Number(value.toPrecision(digits));
}

function isClose(short: number, value: number): boolean {
  return Math.fround(short) === Math.fround(value) && Math.abs(short - value) <= MAX_ROUNDING;
}

/** Drops the digits that come only from a network's 32-bit floats: it gives 0.1 for 0.10000000149011612. */
function shortenFloat(value: number): number {
  const exponent = Math.floor(Math.log10(Math.abs(value)));
  const short = roundToDigits(value, exponent, DIGITS.usual);
  if (isClose(short, value)) return short;
  const scale = POWERS[DECIMALS]!;
  const longer =
    exponent < 0 ? roundToDigits(value, exponent, DIGITS.most) : Math.round(value * scale) / scale;
  return isClose(longer, value) ? longer : value;
}

/** A predicted number as JSON. */
export function numberText(value: number): string {
  if (Number.isInteger(value)) return String(value);
  // `String` is slower, since it also fills V8's cache of numbers' texts.
  return Number.isFinite(value) ? JSON.stringify(shortenFloat(value)) : 'null';
}
