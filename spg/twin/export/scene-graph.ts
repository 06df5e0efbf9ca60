import { constant, type Expression } from '../features/expression.js';
import { type ModelFeatures, modelFeatures, standardise } from '../features/model-features.js';
import type { FeatureView } from '../features/view.js';
import { RowWindow } from '../features/window.js';
import type { RowFormat } from '../history/row-format.js';
import type { TwinManifest } from '../model-files/manifest.js';
import type { Graph } from './graph.js';
import { Lowering } from './lower.js';
import type { OnnxMetadata } from './signature.js';
import type { Tensor } from './tensor.js';
import { WindowTensor } from './window-tensor.js';

/** The view of a map whose positions are measured from `centre`. */
function measuredFrom(view: FeatureView, { axes }: RowFormat, centre: number[]): FeatureView {
  return {
    ...view,
    places: view.places.map((place) => ({ ...place, centre: place.centre - centre[place.axis]! })),
    ranges: view.ranges?.map(({ column, min, max }) => {
      const shift = centre[axes.indexOf(column)] ?? 0;
      return { column, min: min - shift, max: max - shift };
    }),
  };
}

/** The inputs of a graph, and the features that it computes from them. */
export class SceneGraph {
  /** [players, gaps] */
  readonly gaps: Tensor;
  /** For each axis, the last known position in the coordinates of the rows: [players, 1]. */
  readonly lastPosition: Tensor[];
  readonly features: ModelFeatures;
  /** The standardised numeric features: [players, features]. */
  readonly numbers: Tensor;
  /** Each token's embedding row, or NaN: [players, tokens]. Undefined if the model has no tokens. */
  readonly tokens: Tensor | undefined;
  private readonly lowering: Lowering;

  constructor(
    readonly graph: Graph,
    readonly format: RowFormat,
    { features }: TwinManifest,
    { windowRows, nearestRows, centre }: OnnxMetadata,
  ) {
    const { axes, columns } = format;
    const windowOf = (name: string, rows: number): WindowTensor =>
      new WindowTensor(
        graph,
        graph.input(name, ['players', rows, 1 + columns.length]).transpose([2, 1, 0]),
        rows,
      );
    const raw = { own: windowOf('rows', windowRows), nearest: windowOf('nearest', nearestRows) };
    const origin = axes.length > 0 ? graph.input('origin', ['players', axes.length]) : undefined;
    this.gaps = graph.input('gaps', ['players', 'gaps']);

    // The features expect positions from the player's last one, wherever the caller has put the origin.
    const own = new RowWindow(format, 'own');
    const ofRawRows = new Lowering(graph, format, raw);
    const last = axes.map((column) => ofRawRows.tensorOf(own.cell(column, own.knownRow(column)).orElse(0)));
    const shifts = graph
      .concat([ofRawRows.tensorOf(constant(0)), ...last], 0)
      .gather([0, ...columns.map(({ at }) => 1 + axes.indexOf(at))]);
    const relative = ({ cells, length }: WindowTensor): WindowTensor =>
      new WindowTensor(graph, cells.sub(shifts), length);
    const places = origin && origin.transpose([1, 0]).unsqueeze(1).add(graph.concat(last, 0));
    this.lastPosition = last.map((position) => position.reshape([-1, 1]));
    this.lowering = new Lowering(
      graph,
      format,
      { own: relative(raw.own), nearest: relative(raw.nearest) },
      axes.map((_, axis) => graph.lane(places!, axis)),
    );

    this.features = modelFeatures(format, { ...features, view: measuredFrom(features.view, format, centre) });
    const { numbers, tokens } = this.features;
    const all = this.lowering.expressionOf(this.matrixOf(numbers.map(({ value }) => value)));
    const [means, spreads] = (['mean', 'spread'] as const).map((key) =>
      this.lowering.expressionOf(graph.floats(numbers.map((number) => number[key]))),
    );
    this.numbers = this.lowering.tensorOf(standardise(all, means!, spreads!));
    this.tokens = tokens.length > 0 ? this.matrixOf(tokens.map(({ row }) => row)) : undefined;
  }

  /** An expression's value for each player: [players, 1], which broadcasts with the gaps. */
  valueOf(expression: Expression): Tensor {
    return this.lowering.tensorOf(expression).reshape([-1, 1]);
  }

  private matrixOf(expressions: Expression[]): Tensor {
    const values = expressions.map((expression) => this.lowering.tensorOf(expression));
    return this.graph.concat(values, 0).reshape([values.length, -1]).transpose([1, 0]);
  }
}
