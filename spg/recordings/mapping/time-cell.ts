import type { Mapping } from '../../game/layout.generated.js';

export type TimeUnit = NonNullable<Mapping['timeUnit']>;
const SECONDS_PER_DAY = 86_400;
export const UNITS_PER_SECOND: Record<TimeUnit, number> = {
  s: 1,
  ms: 1e3,
  us: 1e6,
  '100ns': 1e7,
  ns: 1e9,
  min: 1 / 60,
  h: 1 / 3600,
  d: 1 / SECONDS_PER_DAY,
};

const FRACTION = String.raw`(?:[.,:](\d+))?`;
const ZONE = String.raw`(?: ?(?:z|utc|gmt|([+-])(\d\d):?(\d\d)?))?`;
/** ISO 8601, and the same with the separators that Unreal and logging libraries use. */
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

function toSeconds(hours = '0', minutes = '0', seconds = '0', fraction = '0'): number {
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(`${seconds}.${fraction}`);
}

function to24Hours(hours: string, meridiem: string): string {
  return String((Number(hours) % 12) + (meridiem.toLowerCase() === 'p' ? 12 : 0));
}

/** Parses a timestamp, a time of day or "mm:ss" into seconds. Returns undefined for any other text. */
export function parseSeconds(cell: string): number | undefined {
  const text = cell.trim().replace(/^\[(.*)\]$/, '$1');
  const stamp = DATE_AND_TIME.exec(text);
  if (stamp) {
    const [, year, month, day, hours, minutes, seconds, fraction, sign, zoneHours, zoneMinutes] = stamp;
    const midnight = Date.UTC(Number(year), Number(month) - 1, Number(day)) / 1000;
    const zoneOffset = (sign === '-' ? -1 : 1) * toSeconds(zoneHours, zoneMinutes);
    return midnight + toSeconds(hours, minutes, seconds, fraction) - zoneOffset;
  }
  const time = TIME_OF_DAY.exec(text);
  if (time) {
    const [, days = '0', hours, minutes, seconds, fraction, meridiem] = time;
    const hour = meridiem === undefined ? hours : to24Hours(hours!, meridiem);
    return Number(days) * SECONDS_PER_DAY + toSeconds(hour, minutes, seconds, fraction);
  }
  const minutesAndSeconds = MINUTES.exec(text);
  return minutesAndSeconds
    ? toSeconds('0', minutesAndSeconds[1], minutesAndSeconds[2], minutesAndSeconds[3])
    : undefined;
}
