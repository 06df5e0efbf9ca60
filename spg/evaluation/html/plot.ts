import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { Markup } from './markup.js';

export type Point = [number, number];

/** Plot builds its SVG in a DOM, whose types this package does not load. */
const { document } = parseHTML('<html></html>') as unknown as { document: never };

export function plainNumber(value: number): string {
  return String(Number(value.toPrecision(7))).replace('-', '−');
}

export function draw(description: string, options: Plot.PlotOptions): Markup {
  const svg = Plot.plot({ document, className: 'plot', ariaLabel: description, ...options }) as unknown as {
    outerHTML: string;
    setAttribute(name: string, value: string): void;
    querySelector(selector: string): { remove(): void } | null;
  };
  svg.setAttribute('role', 'img');
  svg.querySelector('style')?.remove();
  return new Markup(svg.outerHTML);
}

/** A circle on a plane. Against time, where only `y` is a distance, it is a bar. */
export function radiusOutline([x, y]: Point, radius: number, isPlane: boolean): Point[] {
  return Array.from({ length: 49 }, (_, step): Point => {
    const angle = (step / 48) * 2 * Math.PI;
    return [x + (isPlane ? radius * Math.cos(angle) : 0), y + radius * Math.sin(angle)];
  });
}

export const RADIUS_STYLE: Plot.MarkOptions = {
  fill: 'var(--twin)',
  fillOpacity: 0.12,
  stroke: 'var(--twin)',
  strokeOpacity: 0.6,
  strokeWidth: 1,
};

/** Far from zero, an axis counts from a round number nearby, since its labels would not fit or differ. */
function originFor(middle: number, reach: number): number {
  if (Math.abs(middle) < 1000 * reach) return 0;
  const round = 10 ** Math.ceil(Math.log10(10 * reach));
  return Math.floor((middle - reach) / round - 0.1) * round;
}

/** A square that holds all the points. Two axes have one scale, so that a radius is round, and one is drawn against time. */
export function squarePlotOptions(all: Point[], axes: string[]): Plot.PlotOptions {
  const isPlane = axes.length === 2;
  const ends = [0, 1].map((axis): Point => [
    Math.min(...all.map((point) => point[axis]!)),
    Math.max(...all.map((point) => point[axis]!)),
  ]);
  const spans = ends.map(([low, high]) => high - low);
  const [x, y] = ends.map(([low, high], axis): Plot.ScaleOptions => {
    const reach = 0.56 * (isPlane ? Math.max(...spans) : spans[axis]!) || 1;
    const label = isPlane ? axes[axis] : ['Ticks', axes[0]][axis];
    const middle = (low + high) / 2;
    const origin = originFor(middle, reach);
    return {
      domain: [middle - reach, middle + reach],
      label:
        origin === 0
          ? label
          : `${label} ${origin > 0 ? '−' : '+'} ${Math.abs(origin).toLocaleString('en-US', { maximumSignificantDigits: 15 })}`,
      grid: true,
      ticks: 4,
      tickFormat: (value: number) => plainNumber(Number((value - origin).toPrecision(5))),
    };
  });
  const side = 250;
  return {
    width: side + 60,
    height: side + 62,
    marginLeft: 48,
    marginRight: 12,
    marginTop: 26,
    marginBottom: 36,
    x,
    y,
  };
}
