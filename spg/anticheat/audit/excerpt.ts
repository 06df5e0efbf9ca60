import { change } from '../../game/columns.js';
import { shortestDecimal } from '../../game/messages/records.js';
import { type Track, wasEmpty } from '../../twin/history/track.js';
import { Prediction } from '../../twin/prediction.js';
import type { InlineTwin } from '../../twin/twin.js';
import type { Detector, SignalScore } from '../detector.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import type { Excerpt } from './result.js';

const MAX_PREDICTIONS = 6;
const MAX_COLUMNS = 4;
/** The signals that the twin's predicted path explains. For the others, the true path lies on the predicted one. */
export const PATH_SIGNALS = new Set(['motion', 'jump']);

/** A cell's value, or null if it was empty or its row is no evidence. */
function valueAt(filter: EvidenceFilter, track: Track, row: number, column: number): number | null {
  const { format } = filter;
  if (!filter.isUsable(track, row) || wasEmpty(format, track, row, column)) return null;
  return shortestDecimal(track.cells[row * format.width + column]!);
}

/** Predicts from a few evenly spaced rows of the excerpt, each up to the next of them. */
function predictPaths(
  twin: InlineTwin,
  { track, match }: Block,
  rows: number[],
  { axes, path }: Pick<Excerpt, 'axes' | 'path'>,
): Excerpt['predictions'] {
  const stride = Math.ceil(rows.length / MAX_PREDICTIONS);
  const predictions: Excerpt['predictions'] = [];
  for (let start = 0; start < rows.length - 1; start += stride) {
    if (!path[start]) continue;
    const row = rows[start]!;
    const gaps = rows
      .slice(start, start + stride + 1)
      .map((later) => track.ticks[later]! - track.ticks[row]!);
    const answer = twin.predict(twin.scenes([{ track, match, row }], { gaps, wanted: axes }));
    const prediction = new Prediction(answer, twin.format.columns);
    const places = gaps.map((_, at) => prediction.estimate(at)!);
    predictions.push({
      row: start,
      path: places.map(({ position }) => position.map(shortestDecimal)),
      radius: shortestDecimal(places.at(-1)!.radius ?? 0),
    });
  }
  return predictions;
}

/**
 * Picks the columns that the reason names. For a signal about the person, it adds the inputs that changed most, and
 * then the state that changed most.
 */
function pickColumns(
  filter: EvidenceFilter,
  track: Track,
  rows: number[],
  { signal, reason }: SignalScore,
): Excerpt['columns'] {
  const wording = reason();
  const candidates = filter.format.columns
    .filter(({ kind }) => kind !== 'position' && kind !== 'category')
    .map((spec) => {
      const values = rows.map((row) => valueAt(filter, track, row, spec.at));
      const changes = values.filter(
        (value, at) => Math.abs(change(spec, values[at - 1] ?? NaN, value ?? NaN)) > 0,
      ).length;
      const activity = spec.input ? changes * rows.length : changes;
      const isNamed = wording.includes(`"${spec.name}"`);
      const priority = signal.asks === 'person' ? activity : 0;
      return { name: spec.name, values, priority: isNamed ? Number.MAX_VALUE : priority };
    });
  return candidates
    .filter(({ priority }) => priority > 0)
    .sort((a, b) => b.priority - a.priority)
    .slice(0, MAX_COLUMNS)
    .map(({ name, values }) => ({ name, values }));
}

/** An excerpt begins one row before its block where it can, since a jump may be the block's first step. */
function firstRowOf({ from, runs }: Block): number {
  return runs[0]! > 1 ? from - 1 : from;
}

/** A signal's trace, with an entry for each row of the block's excerpt. */
export function traceOf({ signalSet }: Detector, block: Block, signal: string): Excerpt['trace'] {
  const trace = signalSet?.trace(block, signal);
  if (!trace?.values.some(Number.isFinite)) return undefined;
  const earlyRows = new Array<number>(block.from - firstRowOf(block)).fill(NaN);
  const aligned = (series: number[]): (number | null)[] =>
    [...earlyRows, ...series].map((value) => (Number.isFinite(value) ? value : null));
  return {
    label: trace.label,
    values: aligned(trace.values),
    low: aligned(trace.low),
    high: aligned(trace.high),
  };
}

/** Extracts what a report draws of a block, as evidence of a signal, apart from its trace. */
export function excerptOf({ filter, twin }: Detector, block: Block, scored: SignalScore): Excerpt {
  const { name } = scored.signal;
  const { format } = filter;
  const { track } = block;
  const from = firstRowOf(block);
  const rows = Array.from({ length: block.to - from }, (_, at) => from + at);
  const positionAt = (row: number): number[] | null => {
    const position = format.axes.map((column) => valueAt(filter, track, row, column));
    return position.every((value) => value !== null) ? position : null;
  };
  const axes = format.axes.map((at) => format.columns[at]!.name);
  const path = axes.length > 0 ? rows.map(positionAt) : [];
  return {
    ticks: rows.map((row) => track.ticks[row]!),
    axes,
    path,
    predictions: twin && PATH_SIGNALS.has(name) ? predictPaths(twin, block, rows, { axes, path }) : [],
    columns: pickColumns(filter, track, rows, scored),
  };
}
