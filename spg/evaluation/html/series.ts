// How each line of a chart looks. Lines differ in their dashes as well as their colour, for readers who cannot tell
// the colours apart. The colours themselves are in the style sheet.
import type * as Plot from '@observablehq/plot';
import { type Markup, markup } from './markup.js';

export const SERIES = {
  twin: { label: 'Twin', dashes: 'none', width: 2.5 },
  hold: { label: 'Hold', dashes: '0.1 4', width: 1.8 },
  linear: { label: 'Linear', dashes: '6 4', width: 1.6 },
  quadratic: { label: 'Quadratic', dashes: '9 4 0.1 4', width: 1.6 },
  damped: { label: 'Damped', dashes: '2 3.5', width: 1.6 },
  velocity: { label: 'Velocity', dashes: '12 4', width: 1.6 },
  dampedVelocity: { label: 'Damped velocity', dashes: '5 3 0.1 3 0.1 3', width: 1.6 },
  past: { label: 'Past', dashes: '0.1 4', width: 2 },
  truth: { label: 'Truth', dashes: 'none', width: 1.2 },
};
export type SeriesName = keyof typeof SERIES;

export function seriesColour(name: SeriesName): string {
  return `var(--${name})`;
}

export function seriesStroke(name: SeriesName): Plot.MarkOptions {
  return {
    stroke: seriesColour(name),
    strokeWidth: SERIES[name].width,
    strokeDasharray: SERIES[name].dashes,
  };
}

/** `endMark` is SVG for a symbol at the end of the line. */
export function legendItem(
  name: SeriesName,
  label = SERIES[name].label,
  endMark: Markup | string = '',
): Markup {
  const { dashes, width } = SERIES[name];
  const line = markup`<path d="M2 7H30" stroke="currentColor" stroke-width="${width}" stroke-dasharray="${dashes}" stroke-linecap="round"/>`;
  return markup`<li><svg viewBox="0 0 36 14" aria-hidden="true" color="${seriesColour(name)}">${line}${endMark}</svg>${label}</li>`;
}

export const RADIUS_LEGEND_ITEM = markup`<li><svg viewBox="0 0 36 14" aria-hidden="true"><circle cx="26" cy="7" r="6" fill="var(--twin)" fill-opacity="0.12" stroke="var(--twin)" stroke-opacity="0.6"/></svg>90% radius</li>`;
