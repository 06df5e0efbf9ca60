import type { Layout } from '../game/layout.generated.js';
import { standInInput } from '../game/layout.js';
import type { RecordedMatch } from '../recordings/match.js';
import { classicPosition, UNTUNED } from './classic.js';
import type { Odds } from './column-head.js';
import { columnSpecs } from './columns.js';
import type { Forecaster, MatchHistory, Moment, Path, Prediction } from './forecast.js';
import { History, type Setting, spotOf } from './history.js';
import { type Outline, RowFormat } from './row-format.js';
import type { Spot } from './track.js';

/** What the networks expected of one player, some ticks on. */
export interface Outlook {
  path: Path;
  /** Undefined for a column that no network predicts. */
  odds(column: number, truth: number): Odds | undefined;
}

/** A trained model's part in a forecast. Everything is in the order of the model's own layout. */
export interface Learned extends Pick<Setting, 'format' | 'tuning'> {
  version: string;
  paths(spots: Spot[]): Path[];
  /** Each query's path, and its stored value of every column but the positions. */
  predict(spots: Spot[], aheads: number[]): { path: Path; values: Float32Array }[];
  outlooks(spots: Spot[], aheads: number[]): Outlook[];
  close(): void;
}

/** Linear dead reckoning, repeat-last and no change, in the shape of a model. */
function unlearned(layout: Layout): Omit<Learned, 'version' | 'outlooks'> {
  const vocabularies = columnSpecs(layout).map(() => []);
  const outline: Outline = { spacing: 1, teleportSpeed: null, vocabularies, traces: [] };
  const format = new RowFormat(layout, outline);
  const pathOf = (spot: Spot): Path => {
    return (ahead) => {
      const position = classicPosition(format, spot, 'linear', UNTUNED, ahead);
      return position && { position, radius: undefined, method: 'linear' };
    };
  };
  return {
    format,
    tuning: UNTUNED,
    paths: (spots) => spots.map(pathOf),
    predict: (spots) => spots.map((spot) => ({ path: pathOf(spot), values: presentValues(format, spot) })),
    close() {},
  };
}

/** A copy of a row's columns. */
export function presentValues({ width, columns }: RowFormat, { track, row }: Spot): Float32Array {
  return track.cells.slice(row * width, row * width + columns.length);
}

/** A forecaster whose cells and positions follow `layout`, which may order its columns otherwise than the model. */
export function createForecaster(layout: Layout, learned?: Learned): Forecaster {
  const model = learned ?? unlearned(layout);
  const { format, tuning } = model;
  const columns = columnSpecs(layout);
  const order = columns.map(({ name }) => format.columns.findIndex((own) => own.name === name));
  const axisOrder = order.map((column) => format.axes.indexOf(column)).filter((axis) => axis >= 0);
  const setting: Setting = { format, tuning, order, axisOrder };
  const ordered = (path: Path): Path => {
    return (ahead) => {
      const place = path(ahead);
      return place && { ...place, position: axisOrder.map((axis) => Math.fround(place.position[axis]!)) };
    };
  };

  function predict(queries: { moment: Moment; ahead: number }[]): Prediction[] {
    const spots = queries.map(({ moment }) => spotOf(moment));
    const aheads = queries.map(({ ahead }) => ahead);
    return model.predict(spots, aheads).map(({ path, values }, at) => {
      const place = ordered(path)(aheads[at]!);
      let axis = 0;
      const cells = columns.map(({ kind, input }, column) => {
        const value = values[order[column]!]!;
        if (kind === 'position') return place?.position[axis++];
        return spots[at]!.rows.cell(order[column]!, input?.isOneShot ? standInInput(input, value) : value);
      });
      return { place, cells };
    });
  }

  return {
    layout,
    columns,
    version: learned?.version,
    aheads: format.timing.aheads,
    maxAhead: format.timing.maxAhead,
    tuning,
    newMatch: (): MatchHistory => new History(setting),
    replay: (match: RecordedMatch): MatchHistory => History.of(setting, match),
    paths: (moments) => model.paths(moments.map(spotOf)).map(ordered),
    predict,
    close: () => model.close(),
  };
}
