// The charts that set a player beside the range of honest players.
import * as Plot from '@observablehq/plot';
import { quantile } from '../../../netcode/quantile.js';
import { type Markup, markup } from '../../evaluation/html/markup.js';
import { draw, plainNumber } from '../../evaluation/html/plot.js';
import { legendItem, seriesColour } from '../../evaluation/html/series.js';
import { clamp } from '../../game/layout.js';
import { extent } from '../../statistics.js';
import { counted } from '../../wording.js';
import {
  type SignalEvidence,
  type EvidencePoint,
  type Excerpt,
  HIGH_SCORE,
  type PlayerAudit,
} from '../audit/result.js';
import { CHART_FRAME, FLAG_COLOUR, LIMIT_STYLE, matchAxis, PLAYER_STYLE } from './charts.js';

const HONEST_COLOUR = seriesColour('twin');
const HONEST_OPACITY = 0.22;
const HONEST_FILL = { fill: HONEST_COLOUR, fillOpacity: HONEST_OPACITY };
const HONEST_EDGE = { stroke: HONEST_COLOUR, strokeWidth: 1.2 };
/** An axis reaches this share of its span beyond what it must show. */
const AXIS_MARGIN = 0.12;

/** A row whose excess is over this many times the typical one is drawn at the edge of its chart. */
const MAX_SHOWN_EXCESS = 4;

const PLAYER_KEY = legendItem('truth', 'This player');
const HONEST_KEY = markup`<li><svg viewBox="0 0 36 14" aria-hidden="true"><rect x="2" y="1" width="28" height="12" fill="${HONEST_COLOUR}" fill-opacity="${HONEST_OPACITY}"/></svg>Honest range</li>`;
const OUTSIDE_KEY = markup`<li><svg viewBox="0 0 36 14" aria-hidden="true"><circle cx="26" cy="7" r="3" fill="${FLAG_COLOUR}"/></svg>Outside it</li>`;
export const TRACE_LEGEND = markup`<ul class="key">${[PLAYER_KEY, HONEST_KEY, OUTSIDE_KEY]}</ul>`;

/** A signal that only ranks players has no limit. */
export function hasLimit({ points }: SignalEvidence): boolean {
  return points.some(({ lowLimit, highLimit }) => lowLimit !== null || highLimit !== null);
}

export function signalLegend(evidence: SignalEvidence): Markup {
  const limitKey = hasLimit(evidence) ? legendItem('linear', 'Limit') : '';
  return markup`<ul class="key">${[PLAYER_KEY, HONEST_KEY, limitKey]}</ul>`;
}

function valueAxis(label: string, shown: (number | null)[]): Plot.ScaleOptions {
  const { min, max } = extent(shown.filter((value) => value !== null));
  const margin = AXIS_MARGIN * (max - min) || 1;
  const domain = [min < 0 ? min - margin : Math.max(0, min - margin), max + margin];
  return { domain, label, grid: true, ticks: 5, tickFormat: plainNumber };
}

/** The band has edges, so that it shows even where honest players are all alike. */
function honestBand(points: EvidencePoint[]): Plot.Markish[] {
  const shared = { x: 'tick', clip: true };
  return [
    Plot.areaY(points, { ...shared, y1: 'low', y2: 'high', ...HONEST_FILL }),
    Plot.line(points, { ...shared, y: 'low', ...HONEST_EDGE }),
    Plot.line(points, { ...shared, y: 'high', ...HONEST_EDGE }),
  ];
}

/** A signal's running mean over the match, with the honest range and the limit that the player came nearest to. */
export function signalChart(
  player: PlayerAudit,
  { label, points }: SignalEvidence,
  tickRate: number,
): Markup {
  const peak = points.reduce((best, point) => (point.score > best.score ? point : best));
  const isLow = peak.value < peak.low && peak.lowLimit !== null;
  const limitOf = (point: EvidencePoint): number | null => (isLow ? point.lowLimit : point.highLimit);
  // On little evidence the range is vast and the mean is wild, so the axis is fitted to the points that matter.
  const typical = (pick: (point: EvidencePoint) => number | null): number =>
    quantile(
      points.flatMap((point) => pick(point) ?? []),
      0.5,
    ) ?? peak.value;
  const telling = points.filter(({ score }) => score >= HIGH_SCORE).map(({ value }) => value);
  const shown = [peak.low, peak.high, limitOf(peak), typical(({ value }) => value), ...telling];
  const crossing = points.find(({ score }) => score >= 1);
  return draw(`${label}, over the match`, {
    ...CHART_FRAME,
    x: matchAxis(player, tickRate),
    y: valueAxis(label, [...shown, crossing ? limitOf(crossing) : null]),
    marks: [
      ...honestBand(points),
      Plot.line(points, { x: 'tick', y: limitOf, clip: true, ...LIMIT_STYLE }),
      Plot.line(points, { x: 'tick', y: 'value', clip: true, ...PLAYER_STYLE }),
      Plot.dot([crossing ?? peak], {
        x: 'tick',
        y: 'value',
        r: 4,
        fill: crossing ? FLAG_COLOUR : PLAYER_STYLE.stroke,
      }),
    ],
  });
}

/** A row that the signal judged. It stands for the ticks from `fromTick` to `toTick`, and a range may be open at one end. */
interface JudgedRow {
  tick: number;
  fromTick: number;
  toTick: number;
  value: number;
  low: number | null;
  high: number | null;
}

type Trace = NonNullable<Excerpt['trace']>;

function judgedRows(ticks: number[], { values, low, high }: Trace): JudgedRow[] {
  const tickAt = (row: number): number => ticks[clamp(row, 0, ticks.length - 1)]! - ticks[0]!;
  return values.flatMap((value, row) => {
    if (value === null || (low[row] === null && high[row] === null)) return [];
    const tick = tickAt(row);
    const span = { fromTick: (tickAt(row - 1) + tick) / 2, toTick: (tick + tickAt(row + 1)) / 2 };
    return { tick, ...span, value, low: low[row]!, high: high[row]! };
  });
}

/** The value of the honest range that is nearest to a row's own. */
function nearestHonest({ value, low, high }: JudgedRow): number {
  return clamp(value, low ?? -Infinity, high ?? Infinity);
}

function excessOf(row: JudgedRow): number {
  return Math.abs(row.value - nearestHonest(row));
}

/** The rows outside their range, with the nearest first. */
function outsideRows(rows: JudgedRow[]): JudgedRow[] {
  return rows.filter((row) => excessOf(row) > 0).sort((a, b) => excessOf(a) - excessOf(b));
}

function middleOf(rows: JudgedRow[]): JudgedRow | undefined {
  return rows[Math.floor(rows.length / 2)];
}

/** The axis is fitted to the honest ranges and the typical rows, since a far larger value would flatten the comparison. */
function traceAxis({ label, values }: Trace, rows: JudgedRow[]): Plot.ScaleOptions {
  if (rows.length === 0) return valueAxis(label, values);
  const typical = middleOf(outsideRows(rows));
  const maxExcess = typical ? MAX_SHOWN_EXCESS * excessOf(typical) : 0;
  const shown = rows.flatMap((row) => [row.low, row.high, excessOf(row) <= maxExcess ? row.value : null]);
  return valueAxis(label, shown);
}

/** Says in numbers what the chart of a trace shows, since a few percent is hard to read off an axis. */
export function describeTrace(ticks: number[], trace: Trace): string {
  const rows = judgedRows(ticks, trace);
  if (rows.length === 0) return '';
  const outside = outsideRows(rows);
  const count = `Outside the honest range in ${outside.length} of the ${counted(rows.length, 'row')} that can be compared.`;
  const median = middleOf(outside);
  if (!median) return count;
  const [value, honest] = [median.value, nearestHonest(median)].map((each) =>
    plainNumber(Number(each.toPrecision(3))),
  );
  return `${count} A typical one is ${value}, where that range ends at ${honest}.`;
}

/** A quantity in the game's own units, row by row, with the honest range at each row that has one. */
export function traceChart(ticks: number[], trace: Trace): Markup {
  const rows = judgedRows(ticks, trace);
  const y = traceAxis(trace, rows);
  const [bottom, top] = y.domain as [number, number];
  const line = trace.values.map((value, row) => [
    ticks[row]! - ticks[0]!,
    value !== null && value >= bottom && value <= top ? value : null,
  ]);
  const span = { x1: 'fromTick', x2: 'toTick' };
  const position = { x: 'tick', y: ({ value }: JudgedRow) => clamp(value, bottom, top) };
  return draw(`${trace.label}, row by row`, {
    ...CHART_FRAME,
    x: { label: 'Ticks', ticks: 5, tickFormat: plainNumber },
    y,
    marks: [
      Plot.rect(rows, {
        ...span,
        y1: ({ low }: JudgedRow) => low ?? bottom,
        y2: ({ high }: JudgedRow) => high ?? top,
        shapeRendering: 'crispEdges',
        ...HONEST_FILL,
      }),
      ...(['low', 'high'] as const).map((edge) =>
        Plot.ruleY(
          rows.filter((row) => row[edge] !== null),
          { ...span, y: edge, ...HONEST_EDGE },
        ),
      ),
      Plot.line(line, { ...PLAYER_STYLE, strokeWidth: 1, strokeOpacity: 0.6 }),
      Plot.dot(rows, { ...position, r: 1.4, fill: PLAYER_STYLE.stroke }),
      Plot.dot(outsideRows(rows), { ...position, r: 2.2, fill: FLAG_COLOUR }),
    ],
  });
}
