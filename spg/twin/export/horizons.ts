// Functions of the gap length, in a graph. `gaps` and every result have the shape [players, gaps].
import type { Graph } from './graph.js';
import type { Tensor } from './tensor.js';

/** The graph form of `horizonIndex` and `entryForGap`: the index of the first limit that is at least the gap. */
export function indexForGap(graph: Graph, gaps: Tensor, limits: number[]): Tensor {
  const isPast = gaps.unsqueeze(2).greater(graph.floats([...limits.slice(0, -1), Infinity]));
  return graph.node('ReduceSum', [isPast.cast('float'), graph.integers([2])], { keepdims: 0 });
}

/** The two horizons on either side of each gap. Before the first horizon comes a gap of no ticks, with the value 0. */
export class HorizonSpan {
  /** The ticks from the earlier horizon to the later. */
  readonly ticks: Tensor;
  private readonly index: Tensor;
  private readonly share: Tensor;

  constructor(
    private readonly graph: Graph,
    horizons: number[],
    gaps: Tensor,
  ) {
    this.index = indexForGap(graph, gaps, horizons);
    const [from, to] = this.ends(horizons);
    this.ticks = to.sub(from);
    this.share = gaps.sub(from).div(this.ticks);
  }

  /** The values at the two horizons. `values` has one for each horizon, or is a tensor of [players, horizons]. */
  ends(values: number[] | Tensor): [earlier: Tensor, later: Tensor] {
    const { graph, index } = this;
    if (Array.isArray(values)) {
      const table = graph.floats([0, ...values]);
      return [table.gather(index), table.gather(index.add(1))];
    }
    const table = graph.node('Pad', [values, graph.integers([0, 1, 0, 0])]);
    const at = (column: Tensor): Tensor =>
      graph.node('GatherElements', [table, column.cast('int')], { axis: 1 });
    return [at(index), at(index.add(1))];
  }

  /** Interpolates linearly. Past the last horizon, the last line continues. */
  interpolate(values: number[] | Tensor): Tensor {
    const [earlier, later] = this.ends(values);
    return later.sub(earlier).mul(this.share).add(earlier);
  }
}

/** The graph form of `dampedDistance`. */
export function dampedDistanceGraph(ticks: Tensor, halfLifeTicks: number): Tensor {
  const rate = Math.LN2 / halfLifeTicks;
  // ONNX has no expm1, and 1 - exp(-x) would lose the digits of a small x. It equals 2t / (1 + t), for t = tanh(x / 2).
  const tanh = ticks.mul(rate / 2).apply('Tanh');
  return tanh.mul(2 / rate).div(tanh.add(1));
}
