// Turns one message's scenes into a file's input tensors, and its output tensors into an answer.
import type { GMp, GMStar, Series, Window } from '../../game/messages/wire.generated.js';
import type { InputName, OutputName } from '../export/signature.js';
import { CategoryTable, findSeries, gapCount } from '../scenes.js';
import { type CallPlan, shapeOf } from './check-signature.js';
import type { FileColumn } from './column-order.js';
import type { Tensor } from './runtime.js';

/** The part of a message that one run of the graph predicts. */
export interface Batch {
  /** Indexes of scenes. */
  scenes: number[];
  /** Indexes among each scene's gaps. */
  gaps: number[];
}

/** Output tensors that cover a whole message. */
export type Outputs = Partial<Record<OutputName, Float32Array>>;

export class SceneTensors {
  /** For each column with a list of categories: that list, followed by the message's other values. */
  private readonly tables: (CategoryTable | undefined)[];

  constructor(
    private readonly plan: CallPlan,
    private readonly star: Pick<GMStar, 'scenes' | 'inputs'>,
  ) {
    this.tables = plan.columns.map(({ categories }) => {
      if (!categories) return undefined;
      const table = new CategoryTable();
      for (const text of categories) table.codeOf(text);
      return table;
    });
  }

  input(name: InputName, batch: Batch): Tensor {
    const dims = shapeOf(name, { ...this.plan.sizes, P: batch.scenes.length, G: batch.gaps.length });
    return { data: this.inputData(name, batch), dims: dims as number[] };
  }

  answer({ position, radius, columns }: Outputs): GMp {
    const { plan } = this;
    const { id, wanted, gaps } = this.star.scenes;
    const strided = (data: Float32Array, at: number, width: number): Float64Array => {
      const values = new Float64Array(gaps.length);
      for (let gap = 0; gap < values.length; gap++) values[gap] = data[gap * width + at]!;
      return values;
    };
    const series: Series[] = position
      ? plan.axes.map(({ name }, axis) => ({
          name,
          values: strided(position, axis, plan.axes.length),
          categories: [],
        }))
      : [];
    for (const column of plan.predicted) {
      if (columns && wanted.includes(column.name))
        series.push(this.decode(column, strided(columns, column.at, plan.columns.length)));
    }
    return { id, columns: series, radii: radius ?? new Float32Array(0), surprises: [] };
  }

  private inputData(name: InputName, batch: Batch): Float32Array {
    const { axes, centre, columns, sizes } = this.plan;
    const { scenes, inputs } = this.star;
    if (name === 'rows') return this.window(scenes.own, sizes.R, batch);
    if (name === 'nearest') return this.window(scenes.nearest, sizes.S, batch);
    if (name === 'origin') {
      const places = axes.map((axis) => findSeries(scenes.place, axis.name)?.values);
      return Float32Array.from(
        batch.scenes.flatMap((scene) => places.map((place, axis) => (place?.[scene] ?? NaN) - centre[axis]!)),
      );
    }
    const gapsPerScene = gapCount(scenes);
    const gapIndexes = batch.scenes.flatMap((scene) => batch.gaps.map((gap) => scene * gapsPerScene + gap));
    if (name === 'gaps') return Float32Array.from(gapIndexes, (at) => scenes.gaps[at]!);
    const predicted = columns.filter(({ input }) => input).map((input) => findSeries(inputs, input.name));
    return Float32Array.from(
      gapIndexes.flatMap((at) => predicted.map((series) => series?.values[at] ?? NaN)),
    );
  }

  /** The newest `rows` rows of each scene. */
  private window(window: Window, rows: number, { scenes }: Batch): Float32Array {
    const { columns } = this.plan;
    const width = 1 + columns.length;
    const data = new Float32Array(scenes.length * rows * width).fill(NaN);
    const count = Math.min(rows, window.length);
    const copy = (cell: number, values: ArrayLike<number>, codes?: number[]): void => {
      for (let player = 0; player < scenes.length; player++) {
        const from = scenes[player]! * window.length;
        const to = player * rows * width + cell;
        for (let row = 0; row < count; row++) {
          const value = values[from + row]!;
          data[to + row * width] = codes && !Number.isNaN(value) ? codes[value]! : value;
        }
      }
    };
    copy(0, window.ticksBack);
    for (const { name, kind, at } of columns) {
      const series = findSeries(window.columns, name);
      const table = this.tables[at];
      if (!series) continue;
      if (kind !== 'category') copy(1 + at, series.values);
      else if (table)
        copy(
          1 + at,
          series.values,
          series.categories.map((text) => table.codeOf(text)),
        );
    }
    return data;
  }

  private decode({ name, kind, at }: FileColumn, values: Float64Array): Series {
    if (kind === 'category') {
      const { texts } = this.tables[at]!;
      const table = new CategoryTable();
      return {
        name,
        values: values.map((code) => table.codeOf(texts[Math.round(code)])),
        categories: table.texts,
      };
    }
    if (kind === 'position') return { name, values, categories: [] };
    // A value that the graph only passes through would otherwise come back rounded to 32 bits.
    const { scenes } = this.star;
    const history = findSeries(scenes.own.columns, name)?.values;
    const gapsPerScene = gapCount(scenes);
    const exact = values.map((value, gap) => {
      const last = history?.[Math.floor(gap / gapsPerScene) * scenes.own.length] ?? NaN;
      return value === Math.fround(last) ? last : value;
    });
    return { name, values: exact, categories: [] };
  }
}
