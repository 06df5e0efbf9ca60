// Colours, number formats and DOM helpers that the dashboard's views share.
import type { AimView, Measure, Tone } from '../../aif/tools/dashboard/protocol.js';

export const TONES: Record<AimView['state'], Tone | 'idle'> = {
  running: 'good',
  starting: 'idle',
  stopped: 'idle',
  paused: 'warn',
  degraded: 'warn',
  restarting: 'warn',
  silent: 'bad',
  failed: 'bad',
};

/** How many colours style.css has for lines. */
const COLOUR_COUNT = 6;

export function colourClass(index: number): string {
  return `colour-${index % COLOUR_COUNT}`;
}

/** Keeps two or three significant digits. */
export function formatNumber(value: Measure): string {
  if (value === null) return '–';
  const size = Math.abs(value);
  if (size >= 10_000) return value.toLocaleString('en', { notation: 'compact' });
  if (size >= 20 || Number.isInteger(value)) return value.toFixed(0);
  if (size >= 2) return value.toFixed(1);
  return value.toFixed(size >= 0.1 ? 2 : 3);
}

/** The local time of day, as HH:MM:SS. */
export function formatTime(atMs: number): string {
  return new Date(atMs).toTimeString().slice(0, 8);
}

/** Sets a node's text only if it has changed, so that the user's selection survives an update. */
export function setText(node: Node, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** A new SVG element. A string among its children is always text. */
export function svgElement<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | number> = {},
  ...children: (Node | string)[]
): SVGElementTagNameMap[Tag] {
  const created = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, String(value));
  created.append(...children);
  return created;
}
