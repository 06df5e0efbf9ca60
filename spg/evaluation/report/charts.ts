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
  legendItem,
  RADIUS_LEGEND_ITEM,
  SERIES,
  seriesColour,
  type SeriesName,
  seriesStroke,
} from '../html/series.js';
import {
  type ErrorFigures,
  type Estimate,
  type Evaluation,
  type ExampleGap,
  type Examples,
  type GapFigures,
  type Method,
  methodsOf,
  type PathPoint,
  type TrafficFigures,
} from '../result.js';

/** One line of a chart by gap length. */
interface Series {
  style: SeriesName;
  label?: string;
  estimateAt: (gap: GapFigures) => Estimate | null;
}

interface Chart {
  title: string;
  series: Series[];
  /** The scale of the values. */
  scale: Plot.ScaleOptions;
  /** The values to mark with a dashed line. */
  guides?: number[];
}

/** A chart is drawn at the width of a phone's screen, and scales up. */
const WIDTH = 380;
const GUIDE = { strokeDasharray: '4 3' };
/** A well calibrated 90% radius has a coverage in this range. */
const GOOD_COVERAGE = [0.87, 0.93];

function pointsOf(
  { estimateAt }: Series,
  gaps: GapFigures[],
): { ms: number; value: number; low: number; high: number }[] {
  return gaps.flatMap((gap) => {
    const estimate = estimateAt(gap);
    if (!estimate) return [];
    const [low, high] = estimate.interval ?? [estimate.value, estimate.value];
    return { ms: gap.ms, value: estimate.value, low, high };
  });
}

/** Draws each series as a dot with its interval, in a row of its own. */
function dotChart({ title, series, scale, guides = [] }: Chart, gaps: GapFigures[]): Markup {
  const labels = series.map(({ style, label }) => label ?? SERIES[style].label);
  const marks = series.flatMap((one, at) => {
    const points = pointsOf(one, gaps);
    const colour = seriesColour(one.style);
    const y = (): string => labels[at]!;
    return [
      Plot.ruleY(points, {
        y,
        x1: 'low',
        x2: 'high',
        stroke: colour,
        strokeOpacity: 0.3,
        strokeWidth: 12,
        clip: true,
      }),
      Plot.dot(points, { y, x: 'value', fill: colour, r: 4 }),
    ];
  });
  const svg = draw(title, {
    width: WIDTH,
    height: 48 + 28 * series.length,
    marginLeft: 100,
    marginRight: 16,
    marginTop: 4,
    marginBottom: 38,
    x: { grid: true, ticks: 5, tickFormat: plainNumber, label: title, ...scale },
    y: { domain: labels, label: null, tickSize: 0 },
    marks: [Plot.ruleX(guides, GUIDE), ...marks],
  });
  return markup`<figure>${svg}</figure>`;
}

/** Draws each series as a line over the gap lengths. A single gap length makes no line, so it gets a dot chart. */
function chartByGap(chart: Chart, gaps: GapFigures[]): Markup {
  if (gaps.length === 1) return dotChart(chart, gaps);
  const { title, series, scale, guides = [] } = chart;
  // The first series is drawn last, so that it lies on top.
  const marks = series.toReversed().flatMap((one) => {
    const points = pointsOf(one, gaps);
    const fill = seriesColour(one.style);
    const channels = { x: 'ms', y: 'value', clip: true };
    return [
      Plot.areaY(points, { x: 'ms', y1: 'low', y2: 'high', clip: true, fill, fillOpacity: 0.14 }),
      Plot.line(points, { ...channels, ...seriesStroke(one.style) }),
      Plot.dot(points, { ...channels, fill, r: one.style === 'twin' ? 3 : 1.8 }),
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

/** The scale is fitted to the twin and to linear dead reckoning, so a line that is far worse leaves the chart. */
function errorChart(
  title: string,
  { gaps, tuning }: Evaluation,
  estimateOf: (errors: ErrorFigures) => Estimate,
): Markup {
  const methods = methodsOf(tuning);
  const highestOf = (method: Method): number => {
    const estimates = gaps.map(({ errors }) => estimateOf(errors[method]!));
    return Math.max(...estimates.map(({ value, interval }) => interval?.[1] ?? value));
  };
  const cap = gaps.length > 1 ? 1.15 * Math.max(highestOf('twin'), highestOf('linear')) : Infinity;
  const highest = Math.min(cap, Math.max(...methods.map(highestOf)));
  const series = methods.map((method): Series => ({
    style: method,
    estimateAt: ({ errors }) => estimateOf(errors[method]!),
  }));
  return chartByGap({ title, series, scale: { domain: [0, highest * 1.04 || 1] } }, gaps);
}

export function meanChart(evaluation: Evaluation): Markup {
  return errorChart('Mean error', evaluation, ({ mean, interval }) => ({ value: mean, interval }));
}

export function tailChart(evaluation: Evaluation): Markup {
  return errorChart('95th percentile', evaluation, ({ p95 }) => ({ value: p95, interval: null }));
}

/** Bytes against error. The scales are fitted to the twin and the best classic method, so hold may leave the chart. */
export function trafficChart({ curves, levels }: TrafficFigures): Markup {
  const marks = curves.toReversed().flatMap(({ method, points }) => {
    const channels = { x: 'meanError', y: 'bytesPerSecond', clip: true };
    const byError = points.filter(({ meanError }) => meanError > 0).sort((a, b) => a.meanError - b.meanError);
    return [
      Plot.line(byError, { ...channels, ...seriesStroke(method) }),
      Plot.dot(byError, { ...channels, fill: seriesColour(method), r: method === 'twin' ? 3 : 1.8 }),
    ];
  });
  // The thresholds rise by equal factors, so the error's scale is logarithmic, and has no place for zero.
  const errors = curves[0]!.points.map(({ meanError }) => meanError).filter((error) => error > 0);
  const domain = errors.length > 0 ? [Math.min(...errors) / 1.1, Math.max(...errors) * 1.1] : [0.1, 1];
  const mostBytes = Math.max(
    ...levels.flatMap(({ twin, classicBytesPerSecond }) => [twin.bytesPerSecond, classicBytesPerSecond]),
  );
  const svg = draw('Bytes a second against mean error', {
    width: WIDTH,
    height: 300,
    marginLeft: 46,
    marginRight: 12,
    marginTop: 26,
    marginBottom: 38,
    x: { label: 'Mean error', type: 'log', domain, ticks: 5, tickFormat: plainNumber },
    y: {
      label: 'Bytes a second',
      domain: [0, mostBytes * 1.5],
      grid: true,
      ticks: 6,
      tickFormat: plainNumber,
    },
    marks,
  });
  return markup`<figure>${svg}<ul class="key">${curves.map(({ method }) => legendItem(method))}</ul></figure>`;
}

export function ratioChart({ gaps }: Evaluation): Markup {
  const series: Series[] = [
    { style: 'twin', label: 'To the best', estimateAt: (gap) => gap.ratioToBestClassic },
  ];
  const highest = Math.max(1, ...gaps.map((gap) => gap.ratioToBestClassic?.value ?? 0));
  const scale = { domain: [0, highest * 1.15] };
  return chartByGap({ title: "Ratio of the twin's error", series, scale, guides: [1] }, gaps);
}

export function radiusChart({ gaps }: Evaluation): Markup {
  const lows = gaps.map(({ radius }) => radius?.coverage.interval?.[0] ?? radius?.coverage.value ?? 1);
  const series: Series[] = [
    { style: 'twin', label: 'Held the truth', estimateAt: ({ radius }) => radius && radius.coverage },
  ];
  const scale = {
    domain: [Math.min(0.8, ...lows) - 0.01, 1.005],
    tickFormat: (share: number) => `${plainNumber(share * 100)}%`,
  };
  return chartByGap({ title: 'Coverage', series, scale, guides: GOOD_COVERAGE }, gaps);
}

export function pathLegend(classic: ClassicMethod): Markup {
  const cross = markup`<path d="M26 3l8 8m0-8l-8 8" stroke="currentColor" stroke-width="2"/>`;
  const dot = markup`<circle cx="30" cy="7" r="4" fill="currentColor"/>`;
  const square = markup`<path d="M26 3h8v8h-8z" fill="currentColor"/>`;
  const items = [
    legendItem('past'),
    legendItem('truth', 'Truth', cross),
    legendItem('twin', 'Twin', dot),
    legendItem(classic, `${SERIES[classic].label}, the best classic method`, square),
    RADIUS_LEGEND_ITEM,
  ];
  return markup`<ul class="key">${items}</ul>`;
}

/** Draws one example gap. A game with one axis is drawn against time. */
export function pathChart(example: ExampleGap, { axes, bestClassic }: Examples): Markup {
  const isPlane = axes.length === 2;
  const toPoints = (path: PathPoint[]): Point[] =>
    path.map(({ ahead, position }) => (isPlane ? (position as Point) : [ahead, position[0]!]));
  const past = toPoints(example.past);
  const classic = toPoints(example.classic);
  const twin = toPoints(example.twin);
  const truth = toPoints(example.truth);
  const outline = radiusOutline(twin.at(-1)!, example.radius ?? 0, isPlane);
  return draw(`Paths at percentile ${example.percentile} of the twin's error`, {
    ...squarePlotOptions([...past, ...classic, ...twin, ...truth, ...outline], axes),
    marks: [
      Plot.line(outline, RADIUS_STYLE),
      Plot.line(past, seriesStroke('past')),
      Plot.line(classic, seriesStroke(bestClassic)),
      Plot.line(twin, seriesStroke('twin')),
      Plot.line(truth, seriesStroke('truth')),
      Plot.dot(truth.slice(0, 1), { stroke: seriesColour('truth'), fill: 'var(--card)', r: 3 }),
      Plot.dot(classic.slice(-1), { fill: seriesColour(bestClassic), symbol: 'square', r: 4.5 }),
      Plot.dot(twin.slice(-1), { fill: seriesColour('twin'), r: 4.5 }),
      Plot.dot(truth.slice(-1), { stroke: seriesColour('truth'), strokeWidth: 2, symbol: 'times', r: 5 }),
    ],
  });
}
