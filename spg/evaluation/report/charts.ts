import * as Plot from '@observablehq/plot';
import type { ClassicMethod } from '../../twin/classic/dead-reckoning.js';
import { type Markup, markup } from '../html/markup.js';
import {
  draw,
  plainNumber,
  type Point,
  RADIUS_STYLE,
  radiusOutline,
  squarePlotOptions,
} from '../html/plot.js';
import {
  type Estimate,
  type Evaluation,
  type ExampleGap,
  type Examples,
  type GapFigures,
  type Method,
  methodsOf,
  type PathPoint,
} from '../result.js';

// A chart is drawn at a phone's width, and scales up. A series differs from the others in dashes as well as in colour.

const SERIES = {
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
type SeriesName = keyof typeof SERIES;

interface Series {
  style: SeriesName;
  label?: string;
  at: (gap: GapFigures) => Estimate | null;
}

const WIDTH = 380;
const GUIDE = { strokeDasharray: '4 3' };

function colour(name: SeriesName): string {
  return `var(--${name})`;
}

function stroke(name: SeriesName): Plot.MarkOptions {
  return { stroke: colour(name), strokeWidth: SERIES[name].width, strokeDasharray: SERIES[name].dashes };
}

export function legendItem(name: SeriesName, label = SERIES[name].label, end: Markup | string = ''): Markup {
  const { dashes, width } = SERIES[name];
  return markup`<li><svg viewBox="0 0 36 14" aria-hidden="true" color="${colour(name)}"><path d="M2 7H30" stroke="currentColor" stroke-width="${width}" stroke-dasharray="${dashes}" stroke-linecap="round"/>${end}</svg>${label}</li>`;
}

interface Chart {
  title: string;
  series: Series[];
  /** Of the values. */
  scale: Plot.ScaleOptions;
  /** Values to mark with a line. */
  guides?: number[];
}

function pointsOf(
  { at }: Series,
  gaps: GapFigures[],
): { ms: number; value: number; low: number; high: number }[] {
  return gaps.flatMap((gap) => {
    const estimate = at(gap);
    if (!estimate) return [];
    const [low, high] = estimate.interval ?? [estimate.value, estimate.value];
    return { ms: gap.ms, value: estimate.value, low, high };
  });
}

/** One gap length makes no line, so each series gets a row. */
function rowChart({ title, series, scale, guides = [] }: Chart, gaps: GapFigures[]): Markup {
  const labels = series.map(({ style, label }) => label ?? SERIES[style].label);
  const marks = series.flatMap((one, at) => {
    const [points, y, paint] = [pointsOf(one, gaps), (): string => labels[at]!, colour(one.style)];
    return [
      Plot.ruleY(points, {
        y,
        x1: 'low',
        x2: 'high',
        stroke: paint,
        strokeOpacity: 0.3,
        strokeWidth: 12,
        clip: true,
      }),
      Plot.dot(points, { y, x: 'value', fill: paint, r: 4 }),
    ];
  });
  return markup`<figure>${draw(title, {
    width: WIDTH,
    height: 48 + 28 * series.length,
    marginLeft: 100,
    marginRight: 16,
    marginTop: 4,
    marginBottom: 38,
    x: { grid: true, ticks: 5, tickFormat: plainNumber, label: title, ...scale },
    y: { domain: labels, label: null, tickSize: 0 },
    marks: [Plot.ruleX(guides, GUIDE), ...marks],
  })}</figure>`;
}

function byGap(chart: Chart, gaps: GapFigures[]): Markup {
  if (gaps.length === 1) return rowChart(chart, gaps);
  const { title, series, scale, guides = [] } = chart;
  // The first series is drawn last, on top.
  const marks = series.toReversed().flatMap((one) => {
    const [points, fill] = [pointsOf(one, gaps), colour(one.style)];
    const place = { x: 'ms', y: 'value', clip: true };
    return [
      Plot.areaY(points, { x: 'ms', y1: 'low', y2: 'high', clip: true, fill, fillOpacity: 0.14 }),
      Plot.line(points, { ...place, ...stroke(one.style) }),
      Plot.dot(points, { ...place, fill, r: one.style === 'twin' ? 3 : 1.8 }),
    ];
  });
  const svg = draw(title, {
    width: WIDTH,
    height: 300,
    marginLeft: 46,
    marginRight: 12,
    marginTop: 26,
    marginBottom: 38,
    x: { label: 'Gap (ms)', domain: [0, gaps.at(-1)!.ms * 1.03], ticks: 6, tickFormat: plainNumber },
    y: { grid: true, ticks: 6, tickFormat: plainNumber, label: title, ...scale },
    marks: [Plot.ruleY(guides, GUIDE), ...marks],
  });
  return markup`<figure>${svg}<ul class="key">${series.map(({ style, label }) => legendItem(style, label))}</ul></figure>`;
}

/** The scale fits the twin and the better baselines. A line that is far worse leaves the chart. */
function errorChart(
  title: string,
  { gaps, tuning }: Evaluation,
  of: (errors: GapFigures['errors']['twin']) => Estimate,
): Markup {
  const methods = methodsOf(tuning);
  const top = (method: Method): number =>
    Math.max(...gaps.map(({ errors }) => of(errors[method]!).interval?.[1] ?? of(errors[method]!).value));
  const room = gaps.length > 1 ? 1.15 * Math.max(top('twin'), top('linear')) : Infinity;
  const highest = Math.min(room, Math.max(...methods.map(top)));
  const series = methods.map((method): Series => ({
    style: method,
    at: ({ errors }) => of(errors[method]!),
  }));
  return byGap({ title, series, scale: { domain: [0, highest * 1.04 || 1] } }, gaps);
}

export function meanChart(evaluation: Evaluation): Markup {
  return errorChart('Mean error', evaluation, ({ mean, interval }) => ({ value: mean, interval }));
}

export function tailChart(evaluation: Evaluation): Markup {
  return errorChart('95th percentile', evaluation, ({ p95 }) => ({ value: p95, interval: null }));
}

export function ratioChart({ gaps }: Evaluation): Markup {
  const series: Series[] = [{ style: 'twin', label: 'To the best', at: (gap) => gap.ratioToBestClassic }];
  const highest = Math.max(1, ...gaps.map((gap) => gap.ratioToBestClassic?.value ?? 0));
  return byGap(
    { title: "Ratio of the twin's error", series, scale: { domain: [0, highest * 1.15] }, guides: [1] },
    gaps,
  );
}

export function radiusChart({ gaps }: Evaluation): Markup {
  const lowest = Math.min(
    0.8,
    ...gaps.map(({ radius }) => radius?.coverage.interval?.[0] ?? radius?.coverage.value ?? 1),
  );
  const series: Series[] = [
    {
      style: 'twin',
      label: 'Held the truth',
      at: ({ radius }) => radius && radius.coverage,
    },
  ];
  const scale = {
    domain: [lowest - 0.01, 1.005],
    tickFormat: (share: number) => `${plainNumber(share * 100)}%`,
  };
  return byGap({ title: 'Coverage', series, scale, guides: [0.87, 0.93] }, gaps);
}

export const RADIUS_LEGEND_ITEM = markup`<li><svg viewBox="0 0 36 14" aria-hidden="true"><circle cx="26" cy="7" r="6" fill="var(--twin)" fill-opacity="0.12" stroke="var(--twin)" stroke-opacity="0.6"/></svg>90% radius</li>`;

export function pathLegend(classic: ClassicMethod): Markup {
  return markup`<ul class="key">${[
    legendItem('past'),
    legendItem(
      'truth',
      'Truth',
      markup`<path d="M26 3l8 8m0-8l-8 8" stroke="currentColor" stroke-width="2"/>`,
    ),
    legendItem('twin', 'Twin', markup`<circle cx="30" cy="7" r="4" fill="currentColor"/>`),
    legendItem(
      classic,
      `${SERIES[classic].label}, the best classic method`,
      markup`<path d="M26 3h8v8h-8z" fill="currentColor"/>`,
    ),
    RADIUS_LEGEND_ITEM,
  ]}</ul>`;
}

export function pathChart(example: ExampleGap, { axes, bestClassic }: Examples): Markup {
  const isPlane = axes.length === 2;
  const flat = (points: PathPoint[]): Point[] =>
    points.map(({ ahead, position }) => (isPlane ? (position as Point) : [ahead, position[0]!]));
  const lines = {
    past: flat(example.past),
    classic: flat(example.classic),
    twin: flat(example.twin),
    truth: flat(example.truth),
  };
  const ring = radiusOutline(lines.twin.at(-1)!, example.radius ?? 0, isPlane);
  return draw(`Paths at percentile ${example.percentile} of the twin's error`, {
    ...squarePlotOptions([...Object.values(lines).flat(), ...ring], axes),
    marks: [
      Plot.line(ring, RADIUS_STYLE),
      ...Object.entries(lines).map(([name, points]) =>
        Plot.line(points, stroke(name === 'classic' ? bestClassic : (name as SeriesName))),
      ),
      Plot.dot(lines.truth.slice(0, 1), { stroke: colour('truth'), fill: 'var(--card)', r: 3 }),
      Plot.dot(lines.classic.slice(-1), { fill: colour(bestClassic), symbol: 'square', r: 4.5 }),
      Plot.dot(lines.twin.slice(-1), { fill: colour('twin'), r: 4.5 }),
      Plot.dot(lines.truth.slice(-1), { stroke: colour('truth'), strokeWidth: 2, symbol: 'times', r: 5 }),
    ],
  });
}
