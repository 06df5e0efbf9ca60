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

  /** Returns one line as an SVG path. The newest reading is at the right edge, and values above `top` are clipped. */
  path(line: string, width: number, height: number, top: number): string {
    const nowMs = this.readings.at(-1)?.atMs ?? 0;
    let path = '';
    let previousMs = -Infinity;
    for (const { atMs, values } of this.readings) {
      const value = values.get(line) ?? null;
      if (value === null) {
        previousMs = -Infinity;
        continue;
      }
      const x = width * (1 - (nowMs - atMs) / WINDOW_MS);
      const y = height * Math.max(0, 1 - value / top);
      const point = `${x.toFixed(1)} ${y.toFixed(1)}`;
      // "h0" is a segment of no length, which draws an isolated reading as a dot.
      path += atMs - previousMs <= GAP_MS ? `L${point}` : `M${point}h0`;
      previousMs = atMs;
    }
    return path;
  }
}
