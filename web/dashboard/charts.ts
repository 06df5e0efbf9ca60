import type { Bar, Chart } from '../../aif/tools/dashboard/protocol.js';
import { element } from '../common/dom.js';
import { type History, WINDOW_MS } from './history.js';
import { colour, figure, shape } from './parts.js';

const [WIDTH, HEIGHT] = [600, 100];
/** A chart ends at about so many times its limit, so that one stall does not flatten the rest. */
const MAX_OVER_LIMIT = 2.5;

/** The first of 1, 2, 5, 10 and so on that is not below the value. */
function roundUp(value: number): number {
  if (value <= 0) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/** It stretches to its place, so it holds no text. */
function canvas(kind: string, ...shapes: SVGElement[]): SVGElement {
  return shape(
    'svg',
    { class: kind, viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none' },
    ...shapes,
  );
}

function legend(entries: [kind: string, text: string][]): HTMLElement {
  const keys = entries.map(([className, text]) => element('span', {}, element('i', { className }), text));
  return element('div', { className: 'legend' }, ...keys);
}

export function drawChart({ unit, values, limit }: Chart, history: History): HTMLElement {
  const lines = values.map(([line]) => line);
  const peak = history.peak(lines);
  const top = roundUp(limit ? Math.min(Math.max(peak, limit.value), MAX_OVER_LIMIT * limit.value) : peak);
  const level = (value: number, kind: string): SVGElement =>
    shape('path', { class: kind, d: `M0 ${HEIGHT * (1 - value / top)}H${WIDTH}` });
  const marks = [top, top / 2, 0];
  const plot = canvas(
    'plot',
    ...marks.map((value) => level(value, 'rule')),
    ...(limit ? [level(limit.value, 'limit')] : []),
    ...lines.map((line, at) =>
      shape('path', { class: colour(at), d: history.path(line, WIDTH, HEIGHT, top) }),
    ),
  );
  const labels = (className: string, texts: string[]): HTMLElement =>
    element('div', { className }, ...texts.map((text) => element('span', {}, text)));
  const keys = values.map(([line, value], at): [string, string] => [
    colour(at),
    `${line} ${figure(value)} ${unit}`,
  ]);
  if (limit) keys.push(['limit', `${limit.label} ${figure(limit.value)} ${unit}`]);
  return element(
    'div',
    { className: 'chart' },
    labels(
      'scale',
      marks.map((value) => String(Number(value.toPrecision(2)))),
    ),
    plot,
    labels('time', [`${WINDOW_MS / 1000} s ago`, 'latest']),
    legend(keys),
  );
}

export function drawSpark(history: History, line: string): SVGElement {
  const d = history.path(line, WIDTH, HEIGHT, history.peak([line]) || 1);
  return canvas('plot spark', shape('path', { class: colour(1), d }));
}

export function drawBar({ label, unit, whole, parts }: Bar): HTMLElement {
  const total = parts.reduce((sum, [, value]) => sum + value, 0);
  const scale = WIDTH / Math.max(whole, total);
  let end = 0;
  const pieces = parts.map(([, value], at) => {
    const width = value * scale;
    return shape('rect', { class: colour(at), x: (end += width) - width, width, height: HEIGHT });
  });
  return element(
    'div',
    {},
    element('p', { className: 'note' }, `${label}: ${figure(total)} of ${figure(whole)} ${unit}`),
    canvas('bar', ...pieces),
    legend(parts.map(([name, value], at) => [colour(at), `${name} ${figure(value)}`])),
  );
}
