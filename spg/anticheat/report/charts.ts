import * as Plot from '@observablehq/plot';
import type { Markup } from '../../evaluation/html/markup.js';
import {
  draw,
  plainNumber,
  type Point,
  RADIUS_STYLE,
  radiusOutline,
  squarePlotOptions,
} from '../../evaluation/html/plot.js';
import { seriesColour, seriesStroke } from '../../evaluation/html/series.js';
import { extent } from '../../statistics.js';
import type { Excerpt, PlayerAudit } from '../audit/result.js';
import { formatClock } from './wording.js';

export const FLAG_COLOUR = seriesColour('linear');
export const LIMIT_STYLE = seriesStroke('linear');
export const PLAYER_STYLE = { stroke: seriesColour('truth'), strokeWidth: 1.6 };
export const CHART_FRAME = {
  width: 350,
  height: 230,
  marginLeft: 44,
  marginRight: 14,
  marginTop: 26,
  marginBottom: 36,
};
const MAX_AXIS_STEPS = 6;
const AXIS_STEP_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

/** The axis of a chart over a player's whole match. */
export function matchAxis(player: PlayerAudit, tickRate: number): Plot.ScaleOptions {
  const { firstTick, lastTick } = player;
  const seconds = Math.max(1, (lastTick - firstTick) / tickRate);
  const step =
    AXIS_STEP_SECONDS.find((each) => seconds / each <= MAX_AXIS_STEPS) ??
    3600 * Math.ceil(seconds / MAX_AXIS_STEPS / 3600);
  return {
    domain: [firstTick, firstTick + seconds * tickRate],
    ticks: Array.from(
      { length: Math.floor(seconds / step) + 1 },
      (_, at) => firstTick + at * step * tickRate,
    ),
    tickFormat: (tick: number) => formatClock(player, tick, tickRate),
    label: 'Time from their first row',
  };
}

/** The score over the match, with each flag's time shaded. */
export function timelineChart(player: PlayerAudit, tickRate: number): Markup {
  const { timeline = [], flags } = player;
  const top = 1.1 * Math.max(1, player.score, ...timeline.map(([, score]) => score));
  return draw('The score over time', {
    ...CHART_FRAME,
    x: matchAxis(player, tickRate),
    y: { domain: [0, top], label: 'Score', grid: true, ticks: 4, tickFormat: plainNumber },
    marks: [
      Plot.rect(flags, { x1: 'tick', x2: 'toTick', y1: 0, y2: top, fill: FLAG_COLOUR, fillOpacity: 0.14 }),
      Plot.ruleY([1], LIMIT_STYLE),
      Plot.line(timeline, PLAYER_STYLE),
    ],
  });
}

/** The two axes that the player moved most along. */
function shownAxes({ axes, path }: Excerpt): number[] {
  const range = (axis: number): number => {
    const values = path.flatMap((position) => position?.[axis] ?? []);
    return Math.max(...values) - Math.min(...values);
  };
  return [...axes.keys()]
    .sort((a, b) => range(b) - range(a))
    .slice(0, 2)
    .sort();
}

/** Draws the true path with the twin's predictions. A game with one axis is drawn against time. */
export function pathChart(excerpt: Excerpt): Markup | undefined {
  const { ticks, path, predictions } = excerpt;
  const axes = shownAxes(excerpt);
  const isPlane = axes.length === 2;
  const toPoint = (position: number[], row: number): Point =>
    isPlane ? [position[axes[0]!]!, position[axes[1]!]!] : [ticks[row]! - ticks[0]!, position[axes[0]!]!];
  const truth = path.map((position, row): Point => (position ? toPoint(position, row) : [NaN, NaN]));
  const known = truth.filter(([x]) => !Number.isNaN(x));
  if (known.length === 0) return undefined;
  const lines = predictions.map(({ row, path: positions }) =>
    positions.map((position, at) => toPoint(position, row + at)),
  );
  const radii = lines.map((line, at) => radiusOutline(line.at(-1)!, predictions[at]!.radius, isPlane));
  const trueEnds = predictions.map(({ row, path: positions }) => truth[row + positions.length - 1]!);
  return draw("The true path, and the twin's predictions", {
    ...squarePlotOptions(
      [...known, ...lines.flat(), ...radii.flat()],
      axes.map((axis) => excerpt.axes[axis]!),
    ),
    marks: [
      ...radii.map((outline) => Plot.line(outline, RADIUS_STYLE)),
      ...lines.map((line) => Plot.line(line, { stroke: 'var(--twin)', strokeWidth: 2.5 })),
      Plot.line(truth, { stroke: 'var(--truth)', strokeWidth: 1.2 }),
      Plot.dot(known.slice(0, 1), { stroke: 'var(--truth)', fill: 'var(--card)', r: 3.5 }),
      Plot.dot(
        lines.map((line) => line.at(-1)!),
        { fill: 'var(--twin)', r: 3.5 },
      ),
      Plot.dot(trueEnds, { stroke: 'var(--truth)', strokeWidth: 1.6, symbol: 'times', r: 3.5 }),
    ],
  });
}

/** Draws each column in a strip of its own, scaled to its range in the excerpt. */
export function columnsChart({ ticks, columns }: Excerpt): Markup | undefined {
  if (columns.length === 0) return undefined;
  const marks = columns.flatMap(({ name, values }, strip) => {
    const known = values.filter((value) => value !== null);
    const { min: low, max: high } = extent(known);
    // A strip is one unit high. Its line fills the lowest 0.6, and its label stands above that.
    const heightOf = (value: number): number => -strip + (0.6 * (value - low)) / (high - low || 1);
    const points = values.map((value, row): Point => [
      ticks[row]! - ticks[0]!,
      value === null ? NaN : heightOf(value),
    ]);
    const range = [low, high].map((value) => plainNumber(Number(value.toPrecision(3)))).join(' to ');
    return [
      Plot.line(points, { curve: 'step-after', stroke: 'var(--truth)', strokeWidth: 1.2 }),
      Plot.text([`${name.slice(0, 32)}, ${range}`], {
        x: 0,
        y: 0.78 - strip,
        textAnchor: 'start',
        fill: 'var(--muted)',
      }),
    ];
  });
  return draw('The columns that changed most', {
    width: 310,
    height: 44 + 66 * columns.length,
    marginLeft: 8,
    marginRight: 12,
    marginTop: 4,
    marginBottom: 36,
    x: { label: 'Ticks', ticks: 5, tickFormat: plainNumber },
    y: { axis: null, domain: [0.9 - columns.length, 0.95] },
    marks,
  });
}
