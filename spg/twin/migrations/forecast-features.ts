// The names of a version 1 forecast's numeric features, in its stored order. They are fixed by that format, so they are
// spelled out here and not derived from features/numbers.ts.
import type { ColumnSpec } from '../../game/columns.js';
import type { FeatureView } from '../features/view.js';
import type { RowFormat } from '../history/row-format.js';

const LAGS = {
  digital: [0, 1, 3, 5],
  analogue: [0, 1, 3, 5],
  number: [0, 3, 7],
  angle: [0, 1, 2, 3, 5, 7],
  category: [],
};
const PRESENT = {
  digital: ['value'],
  analogue: ['value', 'size'],
  number: ['value', 'absence'],
  angle: ['cosine', 'sine'],
  category: [],
};

function columnNames({ name, kind, owner }: ColumnSpec, lagCount: number): string[] {
  if (kind === 'position') return [];
  const names = [
    ...(owner && (kind === 'category' || kind === 'number') ? ['age', 'newness'] : []),
    ...PRESENT[kind],
    ...(owner && kind === 'number' ? ['last change'] : []),
    ...(owner ? LAGS[kind] : []).filter((lag) => lag < lagCount).map((lag) => `change at lag ${lag}`),
  ];
  return names.map((each) => `${each} of ${name}`);
}

/** The format allows running means, which `aif train` never stored. They get no name, and so are held at their mean. */
export function numberNames(
  format: RowFormat,
  view: FeatureView,
  runningMeans: number,
): (string | undefined)[] {
  const { axes, columns, inputCount } = format;
  const onAxes = (names: string[], which = [...axes.keys()]): string[] =>
    which.flatMap((axis) => names.map((name) => `${name} on axis ${axis}`));
  const places = [
    'has a place',
    ...onAxes(
      ['place', 'distance from the centre'],
      view.places.map(({ axis }) => axis),
    ),
    ...(view.frame.kind === 'world'
      ? []
      : [...onAxes(['place in the own frame']), 'cosine of forward', 'sine of forward']),
  ];
  const others = [
    'distance',
    ...onAxes(['offset']),
    ...onAxes(['move']),
    ...columns.flatMap(({ name, kind, owner }) => {
      if (kind === 'analogue') return `value of ${name}`;
      return kind === 'category' && owner ? `age of ${name}` : [];
    }),
  ];
  return [
    'is mirrored',
    'length of the run',
    'ticks since the row before',
    ...onAxes(['velocity', 'staleness', 'is still']),
    'speed',
    ...view.lags.slice(1).flatMap((_, at) => onAxes([`change of velocity since lag ${at + 1}`])),
    ...columns.flatMap((spec) => columnNames(spec, view.lags.length)),
    ...Array.from({ length: runningMeans * (axes.length + inputCount) }, () => undefined),
    ...(view.places.length > 0 ? places : []),
    ...(view.hasOthers ? ['has another player', ...others.map((name) => `other's ${name}`)] : []),
  ];
}
