import type { Measure } from '../../../aif/sdk/dashboard.js';

export function percent(part: number, whole: number): Measure {
  return whole > 0 ? (100 * part) / whole : null;
}

export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
