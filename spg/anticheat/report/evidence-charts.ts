// The charts that set a player beside the range of honest players.
import * as Plot from '@observablehq/plot';
import { quantile } from '../../../netcode/quantile.js';
import { type Markup, markup } from '../../evaluation/html/markup.js';
import { draw, plainNumber } from '../../evaluation/html/plot.js';
import { legendItem, seriesColour } from '../../evaluation/html/series.js';
import { clamp } from '../../game/layout.js';
import { extent } from '../../statistics.js';
import { counted } from '../../wording.js';
import { type SignalEvidence, type EvidencePoint, HIGH_SCORE, type PlayerAudit } from '../audit/result.js';
import {
  type ComparedRow,
  comparedRows,
  outsideRows,
  type Trace,
  typicalOutsideRow,
} from '../audit/trace-rows.js';
import { CHART_FRAME, FLAG_COLOUR, LIMIT_STYLE, matchAxis, PLAYER_STYLE } from './charts.js';

const HONEST_COLOUR = seriesColour('twin');
const HONEST_OPACITY = 0.22;
const HONEST_FILL = { fill: HONEST_COLOUR, fillOpacity: HONEST_OPACITY };
const HONEST_EDGE = { stroke: HONEST_COLOUR, strokeWidth: 1.2 };
/** An axis reaches this share of its span beyond what it must show. */
const AXIS_MARGIN = 0.12;

/** A row whose excess is over this many times the typical one is drawn at the edge of its chart. */
const MAX_SHOWN_EXCESS = 6;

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
  // The range of a share or a rate is symmetric, and may reach below the zero that no value can.
  const floor = isLow || points.some(({ value }) => value < 0) ? -Infinity : Math.min(0, peak.high);
  const shown = [
    Math.max(floor, peak.low),
    peak.high,
    limitOf(peak),
    typical(({ value }) => value),
    ...telling,
  ];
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

/** Says in numbers what the chart of a trace shows, since a few percent is hard to read off an axis. */
export function describeTrace(trace: Trace): string {
  const rows = comparedRows(trace);
  const typical = typicalOutsideRow(rows);
  if (!typical)
    return 'No single row is outside the honest range, so the evidence is in how the value changes.';
  const [value, edge] = [typical.value, typical.nearest].map((each) =>
    plainNumber(Number(each.toPrecision(3))),
  );
  return (
    `Outside the honest range in ${outsideRows(rows).length} of the ${counted(rows.length, 'row')} that can be compared. ` +
    `A typical one is ${value}, where that range ends at ${edge}.`
  );
}

/** The axis stays near the edge of the range that the player crossed, since far values would flatten the comparison. */
function traceAxis({ label, values }: Trace, rows: ComparedRow[]): Plot.ScaleOptions {
  const typical = typicalOutsideRow(rows);
  if (!typical) return valueAxis(label, [...values, ...rows.flatMap(({ low, high }) => [low, high])]);
  const reach = MAX_SHOWN_EXCESS * typical.excess;
  const shown = rows.flatMap(({ value, low, high }) => {
    const edge = (typical.value > typical.nearest ? high : low) ?? value;
    return [value, low ?? edge, high ?? edge].map((each) => clamp(each, edge - reach, edge + reach));
  });
  return valueAxis(label, shown);
}

/** A quantity in the game's own units, row by row, with the honest range at each row that has one. */
export function traceChart(ticks: number[], trace: Trace): Markup {
  const rows = comparedRows(trace);
  const y = traceAxis(trace, rows);
  const [bottom, top] = y.domain as [number, number];
  const isShown = (value: number | null): boolean => value !== null && value >= bottom && value <= top;
  const tickAt = (row: number): number => ticks[clamp(row, 0, ticks.length - 1)]! - ticks[0]!;
  const line = trace.values.map((value, row) => [tickAt(row), isShown(value) ? value : null]);
  const span = {
    x1: ({ row }: ComparedRow) => (tickAt(row - 1) + tickAt(row)) / 2,
    x2: ({ row }: ComparedRow) => (tickAt(row) + tickAt(row + 1)) / 2,
  };
  const band = {
    y1: ({ low }: ComparedRow) => clamp(low ?? bottom, bottom, top),
    y2: ({ high }: ComparedRow) => clamp(high ?? top, bottom, top),
  };
  const position = {
    x: ({ row }: ComparedRow) => tickAt(row),
    y: ({ value }: ComparedRow) => clamp(value, bottom, top),
  };
  return draw(`${trace.label}, row by row`, {
    ...CHART_FRAME,
    x: { label: 'Ticks', ticks: 5, tickFormat: plainNumber },
    y,
    marks: [
      Plot.rect(rows, { ...span, ...band, shapeRendering: 'crispEdges', ...HONEST_FILL }),
      ...(['low', 'high'] as const).map((edge) =>
        Plot.ruleY(
          rows.filter((row) => isShown(row[edge])),
          { ...span, y: edge, ...HONEST_EDGE },
        ),
      ),
      Plot.line(line, { ...PLAYER_STYLE, strokeWidth: 1, strokeOpacity: 0.6 }),
      Plot.dot(
        rows.filter(({ value }) => isShown(value)),
        { ...position, r: 1.4, fill: PLAYER_STYLE.stroke },
      ),
      Plot.dot(outsideRows(rows), { ...position, r: 2.2, fill: FLAG_COLOUR }),
    ],
  });
}
