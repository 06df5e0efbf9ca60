// Draws the dashboard's line charts, sparklines and stacked bars as SVG.
import type { Bar, Chart } from '../../aif/tools/dashboard/protocol.js';
import { element } from '../common/dom.js';
import { type ChartHistory, WINDOW_MS } from './chart-history.js';
import { colourClass, formatNumber, svgElement } from './ui-helpers.js';

const WIDTH = 600;
const HEIGHT = 100;
/** A chart's y axis ends at about this multiple of its limit, so that one stall does not flatten the rest. */
const MAX_OVER_LIMIT = 2.5;

/** Rounds up to 1, 2 or 5 times a power of ten, for the top of an axis. */
function roundUp(value: number): number {
  if (value <= 0) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/** An SVG that is stretched to fill its container. It must hold no text, which would be distorted. */
function stretchedSvg(kind: string, ...shapes: SVGElement[]): SVGElement {
  return svgElement(
    'svg',
    { class: kind, viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none' },
    ...shapes,
  );
}

function legend(entries: [kind: string, text: string][]): HTMLElement {
  const keys = entries.map(([className, text]) => element('span', {}, element('i', { className }), text));
  return element('div', { className: 'legend' }, ...keys);
}

export function drawChart({ unit, values, limit }: Chart, history: ChartHistory): HTMLElement {
  const lines = values.map(([line]) => line);
  const peak = history.peak(lines);
  const top = roundUp(limit ? Math.min(Math.max(peak, limit.value), MAX_OVER_LIMIT * limit.value) : peak);
  const horizontalLine = (value: number, kind: string): SVGElement =>
    svgElement('path', { class: kind, d: `M0 ${HEIGHT * (1 - value / top)}H${WIDTH}` });
  const marks = [top, top / 2, 0];
  const plot = stretchedSvg(
    'plot',
    ...marks.map((value) => horizontalLine(value, 'rule')),
    ...(limit ? [horizontalLine(limit.value, 'limit')] : []),
    ...lines.map((line, at) =>
      svgElement('path', { class: colourClass(at), d: history.path(line, WIDTH, HEIGHT, top) }),
    ),
  );
  const labels = (className: string, texts: string[]): HTMLElement =>
    element('div', { className }, ...texts.map((text) => element('span', {}, text)));
  const keys = values.map(([line, value], at): [string, string] => [
    colourClass(at),
    `${line} ${formatNumber(value)} ${unit}`,
  ]);
  if (limit) keys.push(['limit', `${limit.label} ${formatNumber(limit.value)} ${unit}`]);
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

export function drawSparkline(history: ChartHistory, line: string): SVGElement {
  const d = history.path(line, WIDTH, HEIGHT, history.peak([line]) || 1);
  return stretchedSvg('plot spark', svgElement('path', { class: colourClass(1), d }));
}

export function drawBar({ label, unit, whole, parts }: Bar): HTMLElement {
  const total = parts.reduce((sum, [, value]) => sum + value, 0);
  const scale = WIDTH / Math.max(whole, total);
  let end = 0;
  const pieces = parts.map(([, value], at) => {
    const x = end;
    const width = value * scale;
    end += width;
    return svgElement('rect', { class: colourClass(at), x, width, height: HEIGHT });
  });
  return element(
    'div',
    {},
    element('p', { className: 'note' }, `${label}: ${formatNumber(total)} of ${formatNumber(whole)} ${unit}`),
    stretchedSvg('bar', ...pieces),
    legend(parts.map(([name, value], at) => [colourClass(at), `${name} ${formatNumber(value)}`])),
  );
}
