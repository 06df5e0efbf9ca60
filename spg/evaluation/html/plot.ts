// Renders charts to SVG with Observable Plot, for the reports of `aif evaluate` and `aif audit`.
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { extent } from '../../statistics.js';
import { Markup } from './markup.js';

export type Point = [number, number];

/** Plot builds its SVG in a DOM, whose types this package does not load. */
const { document } = parseHTML('<html></html>') as unknown as { document: never };

/** Formats an axis label without the noise of floats, and with a true minus sign. */
export function plainNumber(value: number): string {
  return String(Number(value.toPrecision(7))).replace('-', '−');
}

/** `description` is the chart's label for screen readers. */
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

const CIRCLE_SEGMENTS = 48;
/** A square chart reaches this share of the points' span from their middle, which leaves a small margin. */
const HALF_WIDTH = 0.56;
const SQUARE_PIXELS = 250;

/** The outline of a radius: a circle on a plane, or a vertical bar on a chart against time, where only `y` is a distance. */
export function radiusOutline([x, y]: Point, radius: number, isPlane: boolean): Point[] {
  return Array.from({ length: CIRCLE_SEGMENTS + 1 }, (_, step): Point => {
    const angle = (step / CIRCLE_SEGMENTS) * 2 * Math.PI;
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

/** Far from zero, an axis counts from a round number nearby, since its labels would otherwise be too long to differ. */
function originFor(middle: number, halfWidth: number): number {
  if (Math.abs(middle) < 1000 * halfWidth) return 0;
  const round = 10 ** Math.ceil(Math.log10(10 * halfWidth));
  return Math.floor((middle - halfWidth) / round - 0.1) * round;
}

function scaleAround(middle: number, span: number, name: string): Plot.ScaleOptions {
  const halfWidth = HALF_WIDTH * span || 1;
  const origin = originFor(middle, halfWidth);
  const offset = Math.abs(origin).toLocaleString('en-US', { maximumSignificantDigits: 15 });
  const operator = origin > 0 ? '−' : '+';
  return {
    domain: [middle - halfWidth, middle + halfWidth],
    label: origin === 0 ? name : `${name} ${operator} ${offset}`,
    grid: true,
    ticks: 4,
    tickFormat: (value: number) => plainNumber(Number((value - origin).toPrecision(5))),
  };
}

/**
 * The options for a square chart that holds all the points. Two axes get the same scale, so that a radius is round.
 * A single axis is drawn against time.
 */
export function squarePlotOptions(points: Point[], axes: string[]): Plot.PlotOptions {
  const isPlane = axes.length === 2;
  const names = isPlane ? axes : ['Ticks', axes[0]!];
  const extents = [0, 1].map((axis) => extent(points.map((point) => point[axis]!)));
  const spans = extents.map(({ min, max }) => max - min);
  const [x, y] = extents.map(({ min, max }, axis) =>
    scaleAround((min + max) / 2, isPlane ? Math.max(...spans) : spans[axis]!, names[axis]!),
  );
  return {
    width: SQUARE_PIXELS + 60,
    height: SQUARE_PIXELS + 62,
    marginLeft: 48,
    marginRight: 12,
    marginTop: 26,
    marginBottom: 36,
    x,
    y,
  };
}
