import type { Mapping } from '../../game/layout.generated.js';

export type TimeUnit = NonNullable<Mapping['timeUnit']>;
const SECONDS_A_DAY = 86_400;
export const UNITS_PER_SECOND: Record<TimeUnit, number> = {
  s: 1,
  ms: 1e3,
  us: 1e6,
  '100ns': 1e7,
  ns: 1e9,
  min: 1 / 60,
  h: 1 / 3600,
  d: 1 / SECONDS_A_DAY,
};

const FRACTION = String.raw`(?:[.,:](\d+))?`;
const ZONE = String.raw`(?: ?(?:z|utc|gmt|([+-])(\d\d):?(\d\d)?))?`;
/** ISO 8601, and the same with the marks that Unreal and log libraries use. */
const DATE_AND_TIME = new RegExp(
  String.raw`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)[t _-](\d\d?)[:.-](\d\d)[:.-](\d\d)${FRACTION}${ZONE}$`,
  'i',
);
/** A date such as 01/02/2024 can be read two ways, so only its time of day counts, which wraps at midnight. */
const TIME_OF_DAY = new RegExp(
  String.raw`^(?:\d\d?[-/.]\d\d?[-/.]\d{2,4},? |(\d+)(?: days?,? |\.))?(\d+):(\d\d):(\d\d)${FRACTION}(?:\s?([ap])m)?$`,
  'i',
);
const MINUTES = /^(\d+):(\d\d)(?:[.,](\d+))?$/;

function sum(hours = '0', minutes = '0', seconds = '0', fraction = '0'): number {
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(`${seconds}.${fraction}`);
}

/** The seconds in a timestamp, a time of day or "mm:ss". Undefined for any other text. */
export function parseSeconds(cell: string): number | undefined {
  const text = cell.trim().replace(/^\[(.*)\]$/, '$1');
  const stamp = DATE_AND_TIME.exec(text);
  if (stamp) {
    const [, year, month, day, hours, minutes, seconds, fraction, sign, zoneHours, zoneMinutes] = stamp;
    const midnight = Date.UTC(Number(year), Number(month) - 1, Number(day)) / 1000;
    return (
      midnight +
      sum(hours, minutes, seconds, fraction) -
      (sign === '-' ? -1 : 1) * sum(zoneHours, zoneMinutes)
    );
  }
  const time = TIME_OF_DAY.exec(text);
  if (time) {
    const [, days = '0', hours, minutes, seconds, fraction, half] = time;
    const hour =
      half === undefined ? hours : String((Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0));
    return Number(days) * SECONDS_A_DAY + sum(hour, minutes, seconds, fraction);
  }
  const short = MINUTES.exec(text);
  return short ? sum('0', short[1], short[2], short[3]) : undefined;
}
