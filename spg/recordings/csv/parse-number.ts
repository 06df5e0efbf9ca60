// Parses the text of a cell as a number, in the spellings that common loggers and spreadsheets use.

export const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** How R, pandas, Godot, databases and spreadsheets write an empty cell. */
const NO_VALUE = /^(|-?nan|na|<na>|#?n\/a|null|<null>|<nil>|\(null\)|\\n)$/i;
/** How C, JavaScript, Python, .NET and spreadsheets write the result of a division by zero or an overflow. */
const NOT_FINITE = /^[+-]?(inf(inity)?|∞|[qs]?nan\(\w*\)|1[.,]#(inf|ind|[qs]nan|io|j)\d*|#div\/0!|#num!)$/i;
const WORD_VALUES = new Map([
  ['true', 1],
  ['yes', 1],
  ['false', 0],
  ['no', 0],
  ['none', NaN],
  ['nil', NaN],
  ['undefined', NaN],
]);

/**
 * Parses a number with a decimal point. Returns NaN for an empty cell, Infinity for "inf" and the like, and undefined
 * for other text.
 */
export function parseNumber(text: string): number | undefined {
  // Adding 0 turns -0 into 0.
  if (DECIMAL.test(text)) return Number(text) + 0;
  if (meansEmpty(text)) return NaN;
  return NOT_FINITE.test(text) ? Infinity : WORD_VALUES.get(text.toLowerCase());
}

export function meansEmpty(text: string): boolean {
  return NO_VALUE.test(text);
}
