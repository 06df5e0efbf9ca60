// The small things that every part of the page is made of.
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

export function formatNumber(value: Measure): string {
  if (value === null) return '–';
  const size = Math.abs(value);
  if (size >= 10_000) return value.toLocaleString('en', { notation: 'compact' });
  if (size >= 20 || Number.isInteger(value)) return value.toFixed(0);
  return value.toFixed(size >= 2 ? 1 : size >= 0.1 ? 2 : 3);
}

/** Leaves text that has not changed alone, so that it stays selected. */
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
