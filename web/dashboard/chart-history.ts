import type { Chart, Measure } from '../../aif/tools/dashboard/protocol.js';

export const WINDOW_MS = 60_000;
/** Readings that are further apart are not joined by a line. */
const GAP_MS = 4000;

/** The last minute of a chart's values. */
export class ChartHistory {
  private readings: { atMs: number; values: Map<string, Measure> }[] = [];

  add(atMs: number, values: Chart['values']): void {
    this.readings = this.readings.filter((old) => old.atMs < atMs && old.atMs >= atMs - WINDOW_MS);
    this.readings.push({ atMs, values: new Map(values) });
  }

  peak(lines: string[]): number {
    return Math.max(0, ...this.readings.flatMap(({ values }) => lines.map((line) => values.get(line) ?? 0)));
  }

  /** One line as an SVG path, in a box whose right edge is the newest reading and whose top, `top`, cuts it off. */
  path(line: string, width: number, height: number, top: number): string {
    const nowMs = this.readings.at(-1)?.atMs ?? 0;
    let lastMs = -Infinity;
    const steps = this.readings.map(({ atMs, values }) => {
      const value = values.get(line) ?? null;
      const isJoined = atMs - lastMs <= GAP_MS;
      lastMs = value === null ? -Infinity : atMs;
      if (value === null) return '';
      const point = `${(width * (1 - (nowMs - atMs) / WINDOW_MS)).toFixed(1)} ${(height * Math.max(0, 1 - value / top)).toFixed(1)}`;
      // A step of no length gives a reading that stands alone a dot.
      return isJoined ? `L${point}` : `M${point}h0`;
    });
    return steps.join('');
  }
}
