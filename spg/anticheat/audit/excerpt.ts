import { change } from '../../game/columns.js';
import { shortestDecimal } from '../../game/messages/records.js';
import { wasEmpty } from '../../twin/history/track.js';
import { Prediction } from '../../twin/prediction.js';
import type { Detector } from '../detector.js';
import type { Block } from '../evidence-filter.js';
import type { Excerpt } from './result.js';

const PREDICTIONS = 6;
const MAX_COLUMNS = 4;

/** What a person needs to see of a block. A column that `reasons` name is always among those shown. */
export function excerptOf({ filter, twin }: Detector, block: Block, reasons: string[]): Excerpt {
  const { format } = filter;
  const { track, match } = block;
  // From the row before, since a jump may be the block's first step.
  const from = block.runs[0]! > 1 ? block.from - 1 : block.from;
  const rows = Array.from({ length: block.to - from }, (_, at) => from + at);
  const cell = (row: number, column: number): number | null =>
    filter.isUsable(track, row) && !wasEmpty(format, track, row, column)
      ? shortestDecimal(track.cells[row * format.width + column]!)
      : null;
  const placeAt = (row: number): number[] | null => {
    const place = format.axes.map((column) => cell(row, column));
    return place.every((value) => value !== null) ? place : null;
  };
  const stride = Math.ceil(rows.length / PREDICTIONS);
  const starts =
    format.axes.length > 0 ? rows.slice(0, -1).filter((row, at) => at % stride === 0 && placeAt(row)) : [];
  const wanted = format.axes.map((at) => format.columns[at]!.name);
  const predictions = (twin ? starts : []).map((start) => {
    const gaps = rows
      .slice(start - from, start - from + stride + 1)
      .map((row) => track.ticks[row]! - track.ticks[start]!);
    const answer = twin!.predict(twin!.scenes([{ track, match, row: start }], { gaps, wanted }));
    const places = gaps.map((_, at) => new Prediction(answer, format.columns).estimate(at)!);
    return {
      row: start - from,
      path: places.map(({ position }) => position.map(shortestDecimal)),
      radius: shortestDecimal(places.at(-1)!.radius ?? 0),
    };
  });
  const columns = format.columns
    .filter(({ kind }) => kind !== 'position' && kind !== 'category')
    .map((spec) => {
      const values = rows.map((row) => cell(row, spec.at));
      const changes = values.filter(
        (value, at) => Math.abs(change(spec, values[at - 1] ?? NaN, value ?? NaN)) > 0,
      ).length;
      const isNamed = reasons.some((reason) => reason.includes(`"${spec.name}"`));
      return { name: spec.name, values, rank: isNamed ? Infinity : changes * (spec.input ? rows.length : 1) };
    })
    .filter(({ rank }) => rank > 0)
    .sort((a, b) => b.rank - a.rank || 0);
  return {
    ticks: rows.map((row) => track.ticks[row]!),
    axes: wanted,
    path: format.axes.length > 0 ? rows.map(placeAt) : [],
    predictions,
    columns: columns.slice(0, MAX_COLUMNS).map(({ name, values }) => ({ name, values })),
  };
}
